classdef extendedKalmanFilter < matlab.mixin.Copyable
    % filter = extendedKalmanFilter(f, h, x0, Name, Value) estimates the state of x = f(x, ...) + w, y = h(x, ...) + v.
    %
    % [x, P] = predict(filter, ...) and [x, P] = correct(filter, y, ...) take a step, and residual(filter, y, ...)
    % gives the innovation. The noises are additive. A scalar covariance stands for that multiple of the identity.
    properties
        StateTransitionFcn
        MeasurementFcn
        StateTransitionJacobianFcn
        MeasurementJacobianFcn
        State
        StateCovariance = 1
        ProcessNoise = 1
        MeasurementNoise = 1
        HasAdditiveProcessNoise {mustBeNonzero} = true
        HasAdditiveMeasurementNoise {mustBeNonzero} = true
    end
    methods
        function filter = extendedKalmanFilter(varargin)
            names = ["StateTransitionFcn" "MeasurementFcn" "State"];
            count = find([cellfun(@(x) ischar(x) || isstring(x), varargin), true], 1) - 1;
            for k = 1:count
                filter.(names(k)) = varargin{k};
            end
            for k = count + 1:2:nargin
                filter.(varargin{k}) = varargin{k + 1};
            end
        end

        function [x, P] = predict(filter, varargin)
            [x, P] = filter.through(filter.StateTransitionFcn, filter.StateTransitionJacobianFcn, varargin);
            [x, P] = filter.become(x, P + square(filter.ProcessNoise, numel(x)));
        end

        function [innovation, S, C] = residual(filter, y, varargin)
            [expected, S, C] = filter.through(filter.MeasurementFcn, filter.MeasurementJacobianFcn, varargin);
            innovation = y(:) - expected;
            S = S + square(filter.MeasurementNoise, numel(y));
        end

        function [x, P] = correct(filter, y, varargin)
            [innovation, S, C] = residual(filter, y, varargin{:});
            gain = C/S;
            [x, P] = filter.become(filter.State(:) + gain*innovation, filter.covariance - gain*C');
        end

        function twin = clone(filter)
            twin = copy(filter);
        end
    end
    methods (Access = protected)
        function P = covariance(filter)
            P = square(filter.StateCovariance, numel(filter.State));
        end

        function y = evaluate(filter, f, x, more)
            y = reshape(f(reshape(x, size(filter.State)), more{:}), [], 1);
        end

        function [y, S, C] = through(filter, f, jacobian, more)
            % The mean and the covariance of f of the state, and its covariance with the state.
            x = filter.State(:);
            y = filter.evaluate(f, x, more);
            if isempty(jacobian)
                steps = diag(sqrt(eps(class(x)))*max(abs(x), 1));
                J = zeros(numel(y), numel(x));
                for k = 1:numel(x)
                    J(:, k) = (filter.evaluate(f, x + steps(:, k), more) - y)/steps(k, k);
                end
            else
                J = jacobian(filter.State, more{:});
            end
            C = filter.covariance*J';
            S = J*C;
        end

        function [x, P] = become(filter, x, P)
            [x, P] = deal(reshape(x, size(filter.State)), (P + P')/2);
            [filter.State, filter.StateCovariance] = deal(x, P);
        end
    end
end

function P = square(P, n)
if isscalar(P)
    P = P*eye(n);
end
end
