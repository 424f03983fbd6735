% Leapfrog orbits of a million stars in a flattened galactic potential, recording the kinetic energy
n = 1000000;
steps = 1000;
dt = 0.005;
id = (1:n)';
R = 0.5 + 2.5*id/n;
phi = 2.399963*id;
pos = [R.*cos(phi), R.*sin(phi), 0.05*sin(1.7*id)];
vel = [-0.9*sin(phi), 0.9*cos(phi), 0.05*cos(0.9*id)];
kinetic = zeros(steps,1);
for k = 1:steps
    pos = pos + 0.5*dt*vel;
    d = 0.04 + pos(:,1).^2 + pos(:,2).^2 + pos(:,3).^2/0.64;
    acc = -[pos(:,1), pos(:,2), pos(:,3)/0.64]./d;
    vel = vel + dt*acc;
    pos = pos + 0.5*dt*vel;
    kinetic(k) = 0.5*mean(sum(vel.^2, 2));
end
chk = mean(kinetic) + mean(sqrt(sum(pos.^2, 2)));
