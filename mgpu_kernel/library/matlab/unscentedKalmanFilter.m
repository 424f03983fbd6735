classdef unscentedKalmanFilter < extendedKalmanFilter
    % filter = unscentedKalmanFilter(f, h, x0, Name, Value) is extendedKalmanFilter with sigma points for Jacobians.
    properties
        Alpha = 1e-3
        Beta = 2
        Kappa = 0
    end
    methods (Access = protected)
        function [y, S, C] = through(filter, f, ~, more)
            x = filter.State(:);
            n = numel(x);
            scale = filter.Alpha^2*(n + filter.Kappa);
            [V, D] = eig(filter.covariance);
            spread = V*sqrt(scale*max(D, 0));
            offsets = [zeros(n, 1), spread, -spread];
            Y = filter.evaluate(f, x, more);
            for k = 2:2*n + 1
                Y(:, k) = filter.evaluate(f, x + offsets(:, k), more);
            end
            weights = [1 - n/scale, repmat(1/(2*scale), 1, 2*n)];
            y = Y(:, 1) + (Y - Y(:, 1))*weights';
            weights(1) = weights(1) + 1 - filter.Alpha^2 + filter.Beta;
            S = (weights.*(Y - y))*(Y - y)';
            C = (weights.*offsets)*(Y - y)';
        end
    end
end
