classdef quaternion
    % q = quaternion(a, b, c, d) or quaternion(rows of four) is an array of quaternions.
    %
    % quaternion(E, 'euler' or 'eulerd', sequence, kind), (R, 'rotmat', kind) and (V, 'rotvec' or 'rotvecd') make
    % rotations, where kind is 'point' or 'frame'. It has arithmetic, conj, norm, normalize, exp, log, parts, compact,
    % euler, eulerd, rotmat, rotvec, rotvecd, rotatepoint, rotateframe, slerp and dist.
    properties (Access = private)
        % As in Cayley and Dickson's construction, the quaternion is u + v*j, with u and v complex.
        u = []
        v = []
    end
    methods
        function q = quaternion(varargin)
            if nargin == 0
                return
            elseif nargin == 4 && isnumeric(varargin{2})
                [a, b, c, d] = varargin{:};
                q = q.of(complex(a, b), complex(c, d));
            elseif nargin == 1 && isa(varargin{1}, 'quaternion')
                q = varargin{1};
            elseif nargin == 1
                validateattributes(varargin{1}, {'numeric'}, {'real', 'ncols', 4}, 'quaternion');
                x = varargin{1};
                q = quaternion(x(:, 1), x(:, 2), x(:, 3), x(:, 4));
            else
                q = converted(varargin{:});
            end
        end

        function [a, b, c, d] = parts(q)
            [a, b, c, d] = deal(real(q.u), imag(q.u), real(q.v), imag(q.v));
        end

        function x = compact(q)
            x = [real(q.u(:)), imag(q.u(:)), real(q.v(:)), imag(q.v(:))];
        end

        function r = times(p, q)
            [p, q] = deal(promoted(p), promoted(q));
            r = p.of(p.u.*q.u - p.v.*conj(q.v), p.u.*q.v + p.v.*conj(q.u));
        end

        function r = mtimes(p, q)
            assert(numel(p) == 1 || numel(q) == 1, 'shared_rotations:quaternion:MtimesArg', 'One input must be a scalar.')
            r = p.*q;
        end

        function r = plus(p, q)
            [p, q] = deal(promoted(p), promoted(q));
            r = p.of(p.u + q.u, p.v + q.v);
        end

        function tf = eq(p, q)
            tf = norm(p - q) == 0;
        end

        function r = exp(q)
            angle = hypot(imag(q.u), abs(q.v));
            r = ((q - real(q.u)).*sinc(angle/pi) + cos(angle)).*exp(real(q.u));
        end

        function r = log(q)
            span = hypot(imag(q.u), abs(q.v));
            r = (q - real(q.u)).*(atan2(span, real(q.u))./(span + (span == 0))) + log(norm(q));
        end

        function r = minus(p, q), r = p + (-q); end
        function r = uminus(q), r = q.of(-q.u, -q.v); end
        function r = conj(q), r = q.of(conj(q.u), -q.v); end
        function r = transpose(q), r = q.of(q.u.', q.v.'); end
        function r = ctranspose(q), r = conj(q.'); end
        function r = rdivide(p, q), r = p.*inverse(q); end
        function r = ldivide(p, q), r = inverse(p).*q; end
        function r = power(q, t), r = exp(log(q).*t); end
        function tf = ne(p, q), tf = ~(p == q); end
        function n = norm(q), n = hypot(abs(q.u), abs(q.v)); end
        function r = normalize(q), r = q.*(1./norm(q)); end
        function name = classUnderlying(q), name = class(q.u); end
        function angle = dist(p, q), angle = 2*acos(min(abs(parts(conj(normalize(p)).*normalize(q))), 1)); end
        function x = rotatepoint(q, x), x = turned(normalize(q), x); end
        function x = rotateframe(q, x), x = turned(conj(normalize(q)), x); end
        function x = eulerd(q, sequence, kind), x = rad2deg(euler(q, sequence, kind)); end
        function x = rotvecd(q), x = rad2deg(rotvec(q)); end

        function r = slerp(p, q, t)
            step = conj(normalize(p)).*normalize(q);
            r = normalize(p).*(step.*(1 - 2*(parts(step) < 0))).^t;
        end

        function x = rotvec(q)
            x = 2*compact(log(normalize(q)));
            x = x(:, 2:4);
        end

        function R = rotmat(q, kind)
            R = quat2rotm(compact(normalize(q)));
            if ~is_point(kind)
                R = permute(R, [2 1 3]);
            end
        end

        function x = euler(q, sequence, kind)
            if is_point(kind)
                x = -quat2eul(compact(conj(normalize(q))), sequence);
            else
                x = quat2eul(compact(normalize(q)), sequence);
            end
        end

        function varargout = size(q, varargin), [varargout{1:max(nargout, 1)}] = size(q.u, varargin{:}); end
        function n = numel(q), n = numel(q.u); end
        function n = length(q), n = length(q.u); end
        function tf = isempty(q), tf = isempty(q.u); end
        function n = numArgumentsFromSubscript(~, ~, ~), n = 1; end
        function r = reshape(q, varargin), r = q.of(reshape(q.u, varargin{:}), reshape(q.v, varargin{:})); end
        function r = repmat(q, varargin), r = q.of(repmat(q.u, varargin{:}), repmat(q.v, varargin{:})); end
        function r = horzcat(varargin), r = cat(2, varargin{:}); end
        function r = vertcat(varargin), r = cat(1, varargin{:}); end

        function last = end(q, k, n)
            extents = [size(q.u), ones(1, n)];
            last = extents(k)*prod(extents(k + 1:end))^(k == n);
        end

        function r = cat(dim, varargin)
            r = promoted(varargin{1});
            for k = 2:numel(varargin)
                q = promoted(varargin{k});
                r = r.of(cat(dim, r.u, q.u), cat(dim, r.v, q.v));
            end
        end

        function varargout = subsref(q, steps)
            if strcmp(steps(1).type, '()')
                q = q.of(q.u(steps(1).subs{:}), q.v(steps(1).subs{:}));
                steps(1) = [];
            end
            varargout = {q};
            if ~isempty(steps)
                [varargout{1:max(nargout, 1)}] = builtin('subsref', q, steps);
            end
        end

        function q = subsasgn(q, steps, value)
            q = promoted(q);
            if isnumeric(value) && isempty(value)
                q.u(steps.subs{:}) = [];
                q.v(steps.subs{:}) = [];
            else
                value = promoted(value);
                q.u(steps.subs{:}) = value.u;
                q.v(steps.subs{:}) = value.v;
            end
        end

        function disp(q)
            fprintf('  %s quaternion array\n\n', join(string(size(q)), 'x'));
            text = sprintf('    %.5g + %.5gi + %.5gj + %.5gk\n', compact(q)');
            fprintf('%s\n', strrep(text, '+ -', '- '));
        end
    end
    methods (Access = private)
        function q = of(q, u, v)
            [q.u, q.v] = deal(u, v);
        end
    end
    methods (Static)
        function q = ones(varargin), q = promoted(ones(varargin{:})); end
        function q = zeros(varargin), q = promoted(zeros(varargin{:})); end
    end
end

function q = promoted(q)
if ~isa(q, 'quaternion')
    zero = zeros(size(q), 'like', q);
    q = quaternion(q, zero, zero, zero);
end
end

function r = inverse(q)
r = conj(promoted(q)).*norm(promoted(q)).^-2;
end

function tf = is_point(kind)
tf = strcmp(validatestring(kind, {'point', 'frame'}), 'point');
end

function x = turned(q, x)
q = reshape(q, [], 1);
x = compact(q.*quaternion([zeros(size(x, 1), 1), x]).*conj(q));
x = x(:, 2:4);
end

function q = converted(x, form, varargin)
form = validatestring(form, {'euler', 'eulerd', 'rotmat', 'rotvec', 'rotvecd'});
if endsWith(form, 'd')
    x = deg2rad(x);
end
if startsWith(form, 'rotvec')
    q = exp(quaternion([zeros(size(x, 1), 1), x/2]));
elseif strcmp(form, 'rotmat')
    q = quaternion(rotm2quat(x));
    if ~is_point(varargin{1})
        q = conj(q);
    end
elseif is_point(varargin{2})
    q = conj(quaternion(eul2quat(-x, varargin{1})));
else
    q = quaternion(eul2quat(x, varargin{1}));
end
end
