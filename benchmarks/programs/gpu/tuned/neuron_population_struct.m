% A million leaky integrate-and-fire neurons with adaptation and global inhibition, printing the activity
n = 1000000;
steps = 1000;
dt = 0.1;
id = (1:n)';
net.drive = 0.9 + 0.8*id/n;
net.v = 0.5 + 0.45*sin(1.3*id);
net.w = zeros(n,1);
net.inhibition = 0;
activity = zeros(steps,1);
for k = 1:steps
    [net, activity(k)] = step_network(net, dt);
    fprintf('t = %6.1f ms  active %.5f\n', k*dt, activity(k));
end
chk = 1000*mean(activity) + mean(net.w);

function [net, fraction] = step_network(net, dt)
net.v = net.v + dt*(net.drive - net.v - net.w - net.inhibition)/10;
net.w = net.w*(1 - dt/50);
fired = net.v >= 1;
net.v(fired) = 0;
net.w(fired) = net.w(fired) + 0.05;
fraction = sum(fired)/numel(fired);
net.inhibition = net.inhibition*(1 - dt/5) + 0.3*fraction;
end
