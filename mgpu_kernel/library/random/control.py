"""Seeding, saving and restoring the generators."""

from __future__ import annotations

import secrets
from collections.abc import Sequence

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.random.streams import Streams
from mgpu_kernel.library.random.twister import Twister
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.arguments import match_word, parse_choice
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import Cell, Value, is_numeric, is_text, numel, to_float, to_numbers, to_str

builtin = topic("Statistics")

_WORD = 1 << 32
_TWISTER_WORDS = 625
GENERATORS = {  # the name that `rng` gives each, and the one that `RandStream` does
    "twister": "mt19937ar", "philox": "philox4x32_10", "threefry": "threefry4x64_20",
    "simdTwister": "dsfmt19937", "combRecursive": "mrg32k3a", "multFibonacci": "mlfg6331_64",
    "v5uniform": "swb2712", "v5normal": "shr3cong", "v4": "mcg16807",
}  # fmt: skip
_LEGACY_GENERATORS = {
    "uniform": {"state": "v5uniform", "seed": "v4", "twister": "twister"},
    "normal": {"state": "v5normal", "seed": "v4"},
}
_NORMAL_BRANCH = len(GENERATORS)


def parse_seed(value: Value) -> int:
    if match_word(value, ("shuffle",)):
        return secrets.randbelow(_WORD)
    seed = to_float(value) if is_numeric(value) and numel(value) == 1 else -1.0
    if not 0 <= seed < _WORD:
        raise MatlabError(
            "MATLAB:rng:badSeed",
            "First input must be a nonnegative integer seed less than 2^32, 'shuffle', 'default', or "
            "generator settings captured previously using S = RNG.",
        )
    return int(seed)


def parse_generator(value: Value) -> str:
    by_keyword = {keyword: name for name, keyword in GENERATORS.items()}
    return by_keyword.get(to_str(value).lower()) or parse_choice(value, list(GENERATORS))


def start(twister: Twister, seed: int, kind: str, *branch: int) -> None:
    """Seed a generator. Only "twister" has MATLAB's numbers: each other name has independent ones."""
    place = list(GENERATORS).index(kind)
    twister.seed(seed, *([place, *branch] if place or branch else []))


def _parse_request(args: Sequence[Value], current: str, default: str) -> tuple[int, str]:
    """The seed and the generator."""
    if len(args) == 2:
        return parse_seed(args[0]), parse_generator(args[1])
    if match_word(args[0], ("default",)):
        return 0, default
    if is_text(args[0]) and not match_word(args[0], ("shuffle",)):
        return 0, parse_generator(args[0])
    return parse_seed(args[0]), current


def _bad_settings() -> MatlabError:
    return MatlabError(
        "MATLAB:rng:badSettings", "Generator settings must be a structure captured previously using S = RNG."
    )


def _words(state: Value, count: int) -> np.ndarray:
    words = to_numbers(state).real.ravel().astype(np.uint32)
    if words.size != count or (count == _TWISTER_WORDS and (words[-1] >= count or not words[:-1].any())):
        raise _bad_settings()
    return words


def twister_words(state: Value) -> np.ndarray:
    return _words(state, _TWISTER_WORDS)


def _philox_state() -> np.ndarray:
    engine = context.active.engine
    return np.array([*engine.key, engine.stream % _WORD, engine.stream // _WORD], np.uint32).reshape(-1, 1)


def _set_philox_state(state: Value) -> None:
    key0, key1, low, high = _words(state, 4).tolist()
    context.active.engine.seed((key0, key1), low + high * _WORD)


def _settings(kind: str, seed: int, state: np.ndarray) -> dict[str, Value]:
    return {"Type": kind, "Seed": np.array(seed, np.uint32, ndmin=2), "State": state.reshape(-1, 1)}


def _unpack(settings: dict[str, Value]) -> tuple[str, int, Value]:
    if not {"Type", "Seed", "State"} <= settings.keys():
        raise _bad_settings()
    return parse_generator(settings["Type"]), parse_seed(settings["Seed"]), settings["State"]


def reseed(seed: int, kind: str = "twister") -> None:
    """Start both generators again."""
    streams = context.active.state(Streams)
    start(streams.host, seed, kind)
    streams.kind, streams.seed, streams.seeded, streams.normal_host = kind, seed, True, None
    context.active.engine.seed((seed, 0))


@builtin("rng")
def rng(first: Value = None, generator: Value = None, *, nargout: int) -> Value:
    """rng(seed) seeds rand, randn, randi and randperm, so that they give MATLAB's own numbers.

    rng('default') is rng(0,'twister'), and rng('shuffle') picks a seed. rng(seed,'philox') is repeatable
    too, and lets large draws be made on the GPU. s = rng saves the state, and rng(s) restores it.

    Example:
        rng(42)
        assert(abs(rand - 0.3745401188473625) < 1e-15)
    """
    streams = context.active.state(Streams)
    before = None
    if nargout or first is None:
        state = _philox_state() if streams.kind == "philox" else streams.host.get_state()
        before = _settings(streams.kind, streams.seed, state)
        if streams.normal_host is not None:
            states = Cell.of(each.get_state().reshape(-1, 1) for each in (streams.host, streams.normal_host))
            before = {"Type": "Legacy", "Seed": "Not applicable", "State": states}
        streams.seeded |= nargout > 0  # the saved state must decide every later draw
    if isinstance(first, dict) and isinstance(first.get("State"), Cell):
        for name, saved in zip(("uniform", "normal"), first["State"].items(), strict=True):
            _legacy_stream(name).set_state(twister_words(saved))
    elif isinstance(first, dict):
        kind, seed, saved = _unpack(first)
        if kind == "philox":
            _set_philox_state(saved)
        else:
            streams.host.set_state(twister_words(saved))
        streams.kind, streams.seed, streams.seeded, streams.normal_host = kind, seed, True, None
    elif first is not None:
        reseed(*_parse_request([first] if generator is None else [first, generator], streams.kind, "twister"))
    return before


@topic("GPU")("gpurng", "parallel.gpu.rng")
def gpurng(first: Value = None, generator: Value = None, *, nargout: int) -> Value:
    """gpurng(seed) seeds the Philox generator, which serves 'gpuArray' draws.

    It takes 'default' and 'shuffle' too. s = gpurng saves the state, and gpurng(s) restores it.

    Example:
        gpurng(7); s = gpurng;
        assert(s.Seed == 7)
    """
    engine = context.active.engine
    context.active.state(Streams).settle()
    before = _settings("philox", engine.key[0], _philox_state()) if nargout or first is None else None
    if isinstance(first, dict):
        _set_philox_state(_unpack(first)[2])
    elif first is not None:
        seed, _ = _parse_request([first] if generator is None else [first, generator], "philox", "philox")
        engine.seed((seed, 0))
    return before


def _legacy_stream(kind: str) -> Twister:
    """Enter the legacy mode, in which `rand` and `randn` each have a generator, and give one of them."""
    streams = context.active.state(Streams)
    if streams.normal_host is None:
        streams.normal_host = Twister()
        start(streams.normal_host, streams.seed, "v5normal", _NORMAL_BRANCH)
    streams.kind, streams.seeded = "twister", True
    return streams.source(kind)


def legacy_control(kind: str, args: Sequence[Value]) -> Value:
    """`rand('state', s)` and its kin, which seed or restore; with no `s` they give the state."""
    names = _LEGACY_GENERATORS[kind]
    generator, streams = names[parse_choice(args[0], list(names))], context.active.state(Streams)
    context.active.effects += 1
    if len(args) == 1:
        streams.seeded = True
        return streams.source(kind).get_state().astype(float).reshape(-1, 1)
    if numel(args[1]) != 1:
        _legacy_stream(kind).set_state(twister_words(args[1]))
        return None
    seed = parse_seed(abs(to_float(args[1])) % _WORD)
    start(_legacy_stream(kind), seed, generator, *([_NORMAL_BRANCH] if kind == "normal" else []))
    return None
