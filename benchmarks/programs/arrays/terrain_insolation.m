% Clear-sky sunshine on a resampled elevation model through one day, averaged by elevation band.
[xc, yc] = meshgrid(0:100:12000);
zc = 1500 + 600*sin(xc/1300).*cos(yc/1700) + 250*sin(xc/410 + yc/530) + 80*cos(xc/170 - yc/230);
res = 12;
[X, Y] = meshgrid(0:res:12000);
Z = interp2(xc, yc, zc, X, Y);

[dzdx, dzdy] = gradient(Z, res);
slope = atan(sqrt(dzdx.^2 + dzdy.^2));
aspect = atan2(-dzdx, -dzdy);
thinning = exp(-Z/8400);
skyview = (1 + cos(slope))/2;

lat = deg2rad(46.5);
decl = deg2rad(-8);
step = 0.5;
energy = zeros(size(Z));
sunhours = zeros(size(Z));
for hour = 4:step:20
    ha = deg2rad(15*(hour - 12));
    elev = asin(sin(lat)*sin(decl) + cos(lat)*cos(decl)*cos(ha));
    if elev < 0.03
        continue
    end
    azim = pi + atan2(sin(ha), cos(ha)*sin(lat) - tan(decl)*cos(lat));
    cosi = sin(elev)*cos(slope) + cos(elev)*sin(slope).*cos(azim - aspect);
    cosi(cosi < 0) = 0;
    tau = 0.72.^(thinning/sin(elev));
    direct = 1361*tau.*cosi;
    diffuse = 1361*(0.271 - 0.294*tau)*sin(elev).*skyview;
    energy = energy + step*(direct + diffuse)/1000;
    sunhours = sunhours + step*(direct > 120);
end

band = floor((Z(:) - min(Z(:)))/100) + 1;
bandmean = accumarray(band, energy(:))./accumarray(band, 1);
steep = slope > deg2rad(30);
chk = mean(bandmean) + median(energy(steep)) + mean(sunhours(:));
