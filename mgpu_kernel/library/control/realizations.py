"""Other states for the same model, and fewer of them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.control.building import from_arrays
from mgpu_kernel.library.control.design import krylov_blocks, lyapunov
from mgpu_kernel.library.control.forms import Space, staircase
from mgpu_kernel.library.control.loops import Looped
from mgpu_kernel.library.control.model import Model, positions
from mgpu_kernel.library.control.system import Channel, builtin, drawing, grid_of
from mgpu_kernel.library.host_arrays import column, doubles
from mgpu_kernel.library.plotting.commands import perform
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime import primitives as prims
from mgpu_kernel.runtime.arguments import given, parse_choice, take_pairs
from mgpu_kernel.runtime.calls import too_many_inputs
from mgpu_kernel.runtime.values import Value, is_numeric, to_float, to_int


def _in_states(system: Value) -> Model:
    return Model.of(system).converted("ss")


def _with_space(model: Model, space: Space) -> Model:
    return replace(model, form=Looped(space, model.form.delays), states=())


@drawing("minreal")
def minreal(system: Value, *args: Value) -> Value:
    """minreal(sys,tol) cancels poles against zeros, or removes states that cannot be reached or seen.

    [num,den] = minreal(num,den,tol) and [A,B,C,D] = minreal(A,B,C,D,tol) are for plain arrays.

    Example:
        assert(abs(pole(minreal(tf([1 1], [1 3 2]))) + 2) < 1e-12)
    """
    if not args or not is_numeric(system):
        return _minimal(Model.of(system), *args)
    if len(args) >= 3:
        return tuple(_minimal(from_arrays(system, *args[:3]), *args[3:]).space)
    return tuple(_minimal(from_arrays(system, args[0]), *args[1:]).fraction.padded())


def _minimal(model: Model, tolerance: Value = None, is_told: Value = True, *more: Value) -> Model:
    if more:
        raise too_many_inputs()
    reach = [to_float(tolerance)] if given(tolerance) else []
    if model.kind != "ss":
        roots = model.converted("zpk")
        form = grid_of(
            model.shape, lambda i, j: Channel(roots.form[i][j].form.cancelled(*reach), roots.form[i][j].delay)
        )
        return replace(roots, form=form).converted("zpk" if model.kind == "zpk" else "tf")
    space = model.form.space.minimal(*reach)
    if (count := len(model.states) - len(space.a)) and prims.truth(is_told):
        context.active.write(f"{count} state{'s' * (count > 1)} removed.\n")
    return _with_space(model, space) if count else model


@builtin("sminreal")
def sminreal(system: Value) -> Value:
    """sminreal(sys) removes the states that zeros in A, B and C cut off from the inputs or the outputs.

    Example:
        assert(order(sminreal(ss(-eye(2), [1; 0], [1 1], 0))) == 1)
    """
    model = _in_states(system)
    linked = model.form.space.linked_states()
    states = tuple(model.states[at] for at in np.flatnonzero(linked))
    return replace(_with_space(model, model.form.space.with_states(linked)), states=states)


@builtin("ss2ss")
def ss2ss(system: Value, transform: Value) -> Value:
    """ss2ss(sys,T) is the same model with the state T*x.

    Example:
        sys = ss2ss(ss(-1, 1, 1, 0), 2); assert(sys.B == 2 && sys.C == 0.5)
    """
    model, forward = _in_states(system), doubles(transform)
    if forward.shape != (len(model.states),) * 2 or np.linalg.cond(forward) > 1e16:
        raise MatlabError("Control:transformation:ss2ss", "T must be invertible, with a row for each state.")
    return _with_space(model, model.form.space.transformed(forward, np.linalg.inv(forward)))


def _modal_basis(a: np.ndarray) -> np.ndarray:
    poles, vectors = np.linalg.eig(a)
    basis = np.where(poles.imag < 0, -vectors.imag, vectors.real)
    if basis.size and np.linalg.cond(basis) > 1e7:  # repeated poles stay together, in a triangular block
        return scipy.linalg.schur(a)[1]
    return basis


@builtin("canon")
def canon(system: Value, kind: Value = "modal") -> tuple[Value, Value]:
    """[csys,T] = canon(sys,type) gives the 'modal' or the 'companion' form, whose state is T*x.

    Example:
        sys = canon(tf(1, [1 3 2]), 'companion'); assert(norm(sys.A - [0 -2; 1 -3]) < 1e-14)
    """
    model = _in_states(system)
    space, is_modal = model.form.space, parse_choice(kind, ("modal", "companion")) == "modal"
    back = _modal_basis(space.a) if is_modal else krylov_blocks(space.a, space.b[:, :1])
    if back.size and np.linalg.matrix_rank(back / (np.linalg.norm(back, axis=0) + 1e-300)) < len(back):
        raise MatlabError(
            "Control:transformation:canon", "The system must be controllable from its first input."
        )
    forward = np.linalg.inv(back)
    a, b, c, d = space.transformed(forward, back)
    a[abs(a) < 1e-13 * abs(forward) @ abs(space.a) @ abs(back)] = 0
    if not is_modal:
        a[:, :-1], b[:, :1] = np.eye(len(a), len(a) - 1, -1), np.eye(len(a), 1)
    return _with_space(model, Space(a, b, c, d)), forward


@builtin("compreal")
def compreal(system: Value, kind: Value = "c") -> tuple[Value, Value]:
    """[csys,T] = compreal(sys,type) is the companion form, controllable ('c') or observable ('o'). x is T*xc.

    Example:
        sys = compreal(tf(1, [1 3 2]), 'o'); assert(norm(sys.A - [0 1; -2 -3]) < 1e-14)
    """
    model = _in_states(system)
    if parse_choice(kind, ("c", "o")) == "c":
        result, forward = canon(model, "companion")
        return result, np.linalg.inv(forward)
    dual, forward = canon(Model.of_space(model.form.space.transposed()), "companion")
    return _with_space(model, dual.form.space.transposed()), forward.T


@builtin("modalreal")
def modalreal(system: Value) -> Value:
    """modalreal(sys) is the modal form, whose A has a block for each real pole or complex pair.

    Example:
        sys = modalreal(tf(1, [1 3 2])); assert(isdiag(sys.A))
    """
    return canon(system)[0]


def _stairs(space: Space, tolerance: Value) -> tuple[Space, np.ndarray, np.ndarray]:
    basis, counts = staircase(space.a, space.b, to_float(tolerance) if given(tolerance) else 1e-12)
    back = basis[:, ::-1]
    return (
        space.transformed(back.T, back),
        back.T,
        np.pad(np.array(counts, float), (0, len(back) - len(counts))),
    )


@builtin("ctrbf")
def ctrbf(a: Value, b: Value, c: Value, tolerance: Value = None) -> tuple[Value, ...]:
    """[Abar,Bbar,Cbar,T,k] = ctrbf(A,B,C) is the staircase form, whose last sum(k) states are controllable.

    Example:
        [~, B, ~, ~, k] = ctrbf([1 1; 4 -2], [1 -1; 1 -1], eye(2)); assert(sum(k) == 1 && norm(B(1, :)) < 1e-14)
    """
    space, *rest = _stairs(Space.of(a, b, c, 0.0), tolerance)
    return *space[:3], *rest


@builtin("obsvf")
def obsvf(a: Value, b: Value, c: Value, tolerance: Value = None) -> tuple[Value, ...]:
    """[Abar,Bbar,Cbar,T,k] = obsvf(A,B,C) is the staircase form, whose last sum(k) states are observable.

    Example:
        [~, ~, C, ~, k] = obsvf(-eye(2), [1; 1], [1 1]); assert(sum(k) == 1 && abs(C(1)) < 1e-14)
    """
    space, *rest = _stairs(Space.of(a, b, c, 0.0).transposed(), tolerance)
    return *space.transposed()[:3], *rest


def gramian(space: Space, is_discrete: bool) -> np.ndarray:
    """Of controllability."""
    if not Model.of_space(space, float(is_discrete)).is_stable:
        raise MatlabError(
            "Control:foundation:gram", "Gramians cannot be computed for models with unstable dynamics."
        )
    return lyapunov(space.a, space.b @ space.b.T, is_discrete)


def _root(matrix: np.ndarray) -> np.ndarray:
    """R with R @ R.T equal to a semidefinite matrix."""
    units = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1))
    sizes, directions = np.linalg.eigh(matrix / np.outer(units, units))
    return units[:, None] * directions * np.sqrt(sizes.clip(1e-32))


@builtin("gram")
def gram(system: Value, kind: Value) -> Value:
    """gram(sys,'c') and gram(sys,'o') are the Gramians of controllability and observability.

    'cf' and 'of' give their Cholesky factors.

    Example:
        assert(gram(ss(-1, 2, 1, 0), 'c') == 2)
    """
    model, word = _in_states(system), parse_choice(kind, ("c", "o", "cf", "of"))
    found = gramian(model.matrices if word[0] == "c" else model.matrices.transposed(), bool(model.period))
    if len(word) == 1:
        return found
    factor = np.linalg.qr(_root(found).T).R
    return factor * np.where(factor.diagonal() < 0, -1, 1)[:, None]


def _stable_apart(space: Space, is_discrete: bool) -> tuple[np.ndarray, np.ndarray, int]:
    """A change of state that uncouples the unstable modes and puts them first; its inverse; and their number."""

    def is_unstable(real: float, imaginary: float) -> bool:
        return np.hypot(real, imaginary) > 1 - 1e-8 if is_discrete else real > -1e-8

    upper, basis, count = scipy.linalg.schur(space.a, sort=is_unstable)
    if count in (0, len(upper)):
        return np.eye(len(upper)), np.eye(len(upper)), count
    shear = np.zeros_like(upper)
    shear[:count, count:] = scipy.linalg.solve_sylvester(
        upper[:count, :count], -upper[count:, count:], -upper[:count, count:]
    )
    return basis.T - shear @ basis.T, basis + basis @ shear, count


@builtin("balreal")
def balreal(system: Value) -> tuple[Value, ...]:
    """[sysb,g,TL,TR] = balreal(sys) gives both Gramians the diagonal g. Unstable modes come first, with g = Inf.

    Example:
        [sys, g] = balreal(tf(1, [1 3 2])); assert(norm(gram(sys, 'c') - diag(g)) < 1e-12)
    """
    model = _in_states(system)
    space, is_discrete = model.form.space, bool(model.period)
    forward, back, count = _stable_apart(space, is_discrete)
    stable = space.transformed(forward[count:], back[:, count:])
    reach, sight = (_root(gramian(each, is_discrete)) for each in (stable, stable.transposed()))
    left, sizes, right = np.linalg.svd(sight.T @ reach)
    scales = np.sqrt(sizes.clip(1e-300))
    forward = np.vstack([forward[:count], (left / scales).T @ sight.T @ forward[count:]])
    back = np.hstack([back[:, :count], back[:, count:] @ reach @ right.T / scales])
    return (
        _with_space(model, space.transformed(forward, back)),
        column(np.r_[[np.inf] * count, sizes]),
        forward,
        back,
    )


@drawing("hsvd", "hsvplot")
def hsvd(system: Value, *, nargout: int) -> Value:
    """hsvd(sys) is a column of the Hankel singular values. With no output it draws them.

    Example:
        assert(abs(hsvd(tf(1, [1 1])) - 0.5) < 1e-14)
    """
    sizes = balreal(system)[1]
    if not nargout:
        perform(("bar", sizes), ("title", "Hankel Singular Values"), ("xlabel", "Order (Number of States)"))
    return sizes if nargout else None


@builtin("xelim", "modred")
def xelim(system: Value, gone: Value, method: Value = "MatchDC") -> Value:
    """xelim(sys,elim,method) or modred(...) removes some states: by 'MatchDC', or simply by 'Truncate'.

    Example:
        assert(dcgain(xelim(ss(diag([-1 -100]), [1; 100], [1 1], 0), 2)) == 2)
    """
    model = _in_states(system)
    space, out = model.form.space, np.isin(range(len(model.states)), positions(gone, model.states))
    a, b, c, d = kept = space.with_states(~out)
    if parse_choice(method, ("MatchDC", "Truncate", "mdc", "del")) in ("MatchDC", "mdc"):
        fast = space.with_states(out)
        settled = np.linalg.solve(
            bool(model.period) * np.eye(len(fast.a)) - fast.a, np.hstack([space.a[out][:, ~out], fast.b])
        )
        whole = np.block([[a, b], [c, d]]) + np.vstack([space.a[~out][:, out], fast.c]) @ settled
        kept = Space(*(part for half in np.vsplit(whole, [len(a)]) for part in np.hsplit(half, [len(a)])))
    return replace(_with_space(model, kept), states=tuple(model.states[at] for at in np.flatnonzero(~out)))


@builtin("balred")
def balred(system: Value, *args: Value) -> Value:
    """balred(sys,order) keeps the states that matter most. 'StateProjection' may be 'MatchDC' or 'Truncate'.

    Example:
        G = balred(zpk([], [-1 -50], 50), 1); assert(order(G) == 1 && abs(dcgain(G) - 1) < 1e-12)
    """
    (count,), options = take_pairs(args, {"StateProjection": "MatchDC"})
    balanced, sizes, *_ = balreal(system)
    sizes = doubles(sizes).ravel()
    negligible = sizes < 1e-13 * sizes[np.isfinite(sizes)].max(initial=0)
    gone = (np.arange(sizes.size) >= to_int(count)) & np.isfinite(sizes)
    reduced = xelim(
        xelim(balanced, negligible[None], "Truncate"), gone[~negligible][None], options["StateProjection"]
    )
    return reduced.converted(system.kind if system.kind in ("tf", "zpk") else "ss")
