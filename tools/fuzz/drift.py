"""Loops whose variables change class, size and kind as they run, so that compiled code's guards are tried.

Every statement works on the first trip. Later any may fail, and its result or its error goes into a log.
"""

from __future__ import annotations

import contextlib
import random
import re

from mgpu_kernel import MatlabError, Session
from tools.fuzz.program import CLASSES, Block, Program, Statement

_SCALARS = (
    "0|1|2|3|-1|-2|0.5|7|NaN|Inf|-Inf|true|false|2i|1-1i|complex(2, 0)|single(2)|int8(3)|uint8(200)|"
    "int32(-4)|'a'|int64(-7)|uint64(5)|intmax('uint64') - 2"
)
_VECTORS = (
    "1:3|[3 1 2]|[2;1;2]|(1:4)'|[1 NaN -1]|[true false true]|[0 0 0]|[1i 2 3]|single([1 2 3])|int16([1 -2 3])|"
    "'abc'|1:20|(20:-1:1)'|mod(1:20, 3) == 0|mod((1:20)*7, 5)|[1 2]|[2;1]|(1:20)*1i|uint8(1:20)|[0.5 1.5 2]|"
    "complex(1:3, 0)|complex(1:20, 0)|int64([3 -1 2])|intmax('int64') - int64(1:20)"
)
_MATRICES = (
    "magic(3)|[1 2; 3 4]|[1 2 3; 4 5 6]|eye(3)|magic(3) > 4|[1i 0; 2 1]|magic(5)|mod(magic(20), 3)|ones(3, 20)|"
    "reshape(1:12, 2, 3, 2)|ones(1, 1, 3)|single(magic(3))|int8(magic(3))|['ab'; 'cd']|[1 NaN; 0 Inf]|magic(20)'"
)
_EMPTIES = "[]|zeros(1, 0)|zeros(0, 1)|zeros(0, 3)|''|false(0, 0)"
_OTHERS = "{1, 'a'}|struct('a', 1)|sparse([1 0 2])|int64(3)|{}"
_STRUCTS = (
    "struct('a', 1, 'b', [1 2 3])|struct('a', {1, 2, 3}, 'b', 0)|struct('b', 'xy', 'a', magic(3))|"
    "struct('a', {}, 'b', {})|struct('a', {2; 5}, 'b', {1:20; 1})|struct('a', struct('a', 2), 'b', {{1, 2}})|[]|"
    "FuzzValue(1:3)|FuzzHandle(1:20, 2)|table(1, 2, 'VariableNames', {'a', 'b'})"
)
_CELLS = (
    "{1, 2, 3}|{[1 2 3], 1:20, 2}|{'a', 'abc', ''}|{}|{1; 'a'}|num2cell(magic(3))|{{1}, struct('a', 1)}|[]"
)
_HANDLES = "@(u) u + 1|@(u) u(1)*2|@abs|@twice|@(u) [u u]|@numel|[4 5 6]"
_POOLS = {
    **dict.fromkeys("pq", _SCALARS),
    **dict.fromkeys("xy", _VECTORS),
    **dict.fromkeys("AB", _MATRICES),
    "n": "1|2|3|2|1|0|4|1.5|-1|true|[1 2]|[]",
    "s": _STRUCTS,
    "c": _CELLS,
    "f": _HANDLES,
}
_UNARY = (
    "- ~ abs sign floor ceil fix round real imag conj isnan isinf isfinite double single logical int8 uint8 numel "
    "length ndims size isempty isscalar isvector isrow iscolumn isreal isnumeric islogical ischar sum prod any all "
    "max min cumsum cumprod diff find nnz sort fliplr flipud diag trace tril triu squeeze transpose unique twice f "
    "cummax flip rot90 char isfloat"
)
_BINARY = "+ - .* * == ~= < >= & | && || ./"
_OF_TWO = (
    "max min mod rem isequal horzcat vertcat dot complex kron xor strcmp ismember bitand conv cross pick"
)
_VALUES = (
    "#E(#I)|#E(#I)|#E(#I, #I)|#E(#I, #I, #I)|#E'|#E.'|[#T, #T]|[#T; #T]|#T.^2|sum(#T, 2)|max(#T, [], 2)|#T:#T|"
    "zeros(n, 2)|ones(n)|eye(n)|reshape(#T, [], 1)|reshape(#T, n, [])|repmat(#T, 1, n)|size(#T, n)|find(#T, 1)|"
    "circshift(#T, n)|sum(#T, 'all')|s.a|s.b|s(n).a|s.b(#I)|[s.a]|c{n}|c{end}|c(n)|{#T, #T}|numel(c)|"
    "isfield(s, 'a')|arrayfun(@(u) u + #T, #E)|cellfun(@numel, c)|cellfun(@(u) u(1), c)|arrayfun(f, #E)|feval(f, #T)|"
    "bsxfun(@plus, #T, #T)|sort(#T, 'descend')|cat(3, #T, #T)|accumarray(#E(:), 1)|depth(n, #T)|counted(#T, #T)|"
    "strcmp(#T, c)|sub2ind([3 3], #T, n)|randi(9, 1, n)|permute(#T, [2 1 3])|struct('a', #T, 'b', #T)|bitshift(#T, n)|"
    "relayed(#T)|relayed(#T, #T)|checked(#T)|checked(#T, n)|checked(#T, 'by', #T)|checked(#T, n, by=#T)|int64(#T)"
)
_ROUNDED = (
    "sqrt(#T)|log(#T)|#T.^#T|#T^#T|mean(#T)|norm(#T)|norm(#T, 1)|"
    "exp(#T)|var(#T)|atan2(#T, #T)|#T/p|(#E*#E' + 9)\\#T"
)
_SUBSCRIPTS = (
    "n|n|k|1|2|end|end-1|:|:|1:n|n:end|end:-1:1|[2 1]|[n n]|x|p|x > 1|[]|1:2:end|[1 2; 2 1]|1:k|k:k+1"
)
_STATEMENTS = (
    "#V(#I) = #T;|#V(#I) = #T;|#V(#I, #I) = #T;|#V(#I, #I) = #T;|#V(end+1) = #T;|#V(end+1, :) = #T;|#V(#I) = [];|"
    "#V(:, #I) = [];|#V(#I, :) = [];|#V = #T;|#V = #V(#I);|#W = [#W, #E];|#W = [#W; #E];|#W(#W > 1) = #T;|"
    "#W = #W + #T;|#W(#I) = #W(#I);|s.a = #T;|s(n).b = #T;|s.b(#I) = #T;|s(end+1).a = #T;|s(n) = [];|s.a.a = #T;|"
    "s.a(end+1) = #T;|s(n).a(#I) = [];|s.b(:, end+1) = #T;|c{n}(end+1) = #T;|"
    "s(end+1) = struct('a', #T, 'b', k);|s(n) = s(1);|c{n} = #T;|c{end+1} = #T;|c(n) = [];|c{n}(#I) = #T;|c{n} = c;|"
    "[#V, #V] = max(#T);|[r, #V] = sort(#T);|[p, q] = size(#T);|[#V, #V] = deal(#T, #T);|[r, q] = find(#T);|"
    "[#V, s.a] = both(#T);|#V = changed(#V, n);|s = changed(s, n);|if #T, r = 1; else, r = 2; end|r = #E; #V(1) = 5;|"
    "switch #T, case 1, r = 1; case {'a', 2}, r = 2; case 'abc', r = 3; otherwise, r = 4; end|r = s; s(1).b(1) = k;|"
    "r = 0; for j = #T, r = r + j; end|r = 0; while r < 3 & #T, r = r + 1; end|r = c; c{1}(1) = k;|r = outer(#T);|"
    "for j = 1:n, #V(j) = j; end|for j = 1:3, if j > n, break, end, r = #T; end|fprintf('%g;', #T);"
)
_FUNCTIONS: dict[str, Statement] = {
    name: [(f"function {heading}", [body])]
    for name, heading, body in [
        ("twice", "u = twice(u)", "u = u + u;"),
        ("pick", "u = pick(u, v)", "if nargin > 1 && numel(v) > numel(u), u = v; end"),
        ("both", "[u, v] = both(u)", "v = u(end); if nargout > 1, u(1) = 3; end"),
        ("changed", "u = changed(u, n)", "if isstruct(u), u(1).b(n) = 9; else, u(n) = 9; end"),
        ("depth", "u = depth(n, u)", "if n > 0, u = -depth(n - 1, u); end"),
        ("counted", "u = counted(varargin)", "persistent m; m = rem([m(1:min(end, 2)) nargin], 5); u = m;"),
        ("relayed", "varargout = relayed(varargin)", "varargout{1} = pick(varargin{:});"),
        (
            "checked",
            "u = checked(u, n, o)",
            "arguments, u (1,:), n (1,1) double {mustBePositive} = 1, o.by {mustBeFinite} = 2, end\n"
            "u = u*n + o.by + nargin;",
        ),
        ("outer", "u = outer(u)", "for j = 1:2, inner(j); end\nfunction inner(j), u = u*j; end"),
    ]
}
_TRIPS = 12


class DriftWriter:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def _pick(self, options: str, separator: str = "|") -> str:
        return self.random.choice(options.split(separator))

    def _filled(self, template: str, depth: int) -> str:
        same = self._pick("p x y A B", " ")
        parts = {
            "V": lambda: self._pick("p q x x y A A B", " "),
            "E": lambda: self._pick("p q n x x y A A B", " "),
            "W": lambda: same,
            "I": lambda: self._pick(_SUBSCRIPTS),
            "T": lambda: self._term(depth),
        }
        return re.sub("#(.)", lambda mark: parts[mark[1]](), template)

    def _term(self, depth: int) -> str:
        roll = self.random.random()
        if not depth or roll < 0.3:
            return self._pick("p q n k x x y A A B 2", " ")
        if roll < 0.45:
            template = f"{self._pick(_UNARY, ' ')}(#T)"
        elif roll < 0.6:
            template = f"(#T {self._pick(_BINARY, ' ')} #T)"
        elif roll < 0.68:
            template = f"{self._pick(_OF_TWO, ' ')}(#T, #T)"
        else:
            template = f"({self._pick(_VALUES)})"
        return self._filled(template, depth - 1)

    def _statement(self) -> str:
        roll = self.random.random()
        if roll < 0.06:
            value = self._filled(self._pick(_ROUNDED), 0)
            return f"r = {value}; r = {{class(r), size(r), isnan(r), abs(r) > 1.2345, real(r) > 0.321}};"
        return f"r = {self._term(2)};" if roll < 0.5 else self._filled(self._pick(_STATEMENTS), 1)

    def _change(self) -> str:
        name = self.random.choice(list(_POOLS))
        is_wild = name in "pqxyAB" and self.random.random() < 0.4
        pool = (
            self.random.choice([_SCALARS, _VECTORS, _MATRICES, _EMPTIES, _OTHERS])
            if is_wild
            else _POOLS[name]
        )
        return f"if k == {self.random.randint(2, _TRIPS)}, {name} = {self._pick(pool)}; end"

    def program(self) -> Program:
        starts = {name: f"{name} = {self._pick(pool)};" for name, pool in _POOLS.items()}
        starts |= {"n": f"n = {self._pick('1|2')};", "r": "r = 0;", "log": "kept = {}; rng(1);"}
        first = Program({}, _FUNCTIONS, [[*starts.values(), "k = 1;", f"% {' '.join(_FUNCTIONS)}"]], 0.0)
        body: Block = []
        with contextlib.closing(Session("cpu", loops="never")) as session:
            session.context.catalog.path.append(CLASSES)
            for text in first.texts():
                session.run(text)
            while len(body) < 4:
                with contextlib.suppress(MatlabError):
                    session.run(statement := self._statement())
                    body.append(
                        f"try, {statement} kept{{end+1}} = r; catch e, kept{{end+1}} = e.identifier; end"
                    )
        for _ in range(self.random.randint(2, 9)):
            body.insert(self.random.randint(0, len(body)), self._change())
        body.append("if numel(x) + numel(y) + numel(A) + numel(B) + numel(p) + numel(q) > 3000, break, end")
        return Program(
            {}, _FUNCTIONS, [[*starts.values(), [(f"for k = 1:{_TRIPS}", body)]]], 0.0, suits_octave=False
        )
