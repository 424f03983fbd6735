"""Units of measurement as factors of symbolic values."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from mgpu_kernel.library.extras import optional
from mgpu_kernel.library.symbolic.creation import read
from mgpu_kernel.library.symbolic.expressions import Expr, failure, sp
from mgpu_kernel.library.symbolic.printing import Text
from mgpu_kernel.library.symbolic.sym_values import Sym, as_sym, builtin, row, scalar
from mgpu_kernel.library.text.inputs import text_list
from mgpu_kernel.runtime import context
from mgpu_kernel.runtime.arguments import parse_choice, take_flags, take_pairs
from mgpu_kernel.runtime.values import Object, Value, is_text, normalize, to_str

_BASES = ("m", "kg", "s", "A", "K", "mol", "cd")
_DERIVED = {
    "N": "kg*m/s^2", "Pa": "N/m^2", "J": "N*m", "W": "J/s", "C": "A*s", "V": "W/A", "Ohm": "V/A", "F": "C/V",
    "S": "A/V", "Wb": "V*s", "T": "Wb/m^2", "H": "Wb/A", "Hz": "1/s",
}  # fmt: skip
_PREFIXED = _DERIVED | {
    "g": "kg/1000", "l": "m^3/1000", "L": "m^3/1000", "bar": "100000*Pa", "Wh": "3600*J", "cal": "4184*J/1000",
    "eV": "1602176634*J/10^28",
}  # fmt: skip
_OTHERS = {
    "min": "60*s", "h": "3600*s", "d": "86400*s", "week": "7*d", "year_Julian": "1461*d/4", "in": "254*m/10000",
    "ft": "12*in", "yd": "3*ft", "mi": "5280*ft", "nmi": "1852*m", "t": "1000*kg", "lbm": "45359237*kg/10^8",
    "oz": "lbm/16", "g_n": "980665*m/s^2/10^5", "lbf": "lbm*g_n", "kip": "1000*lbf", "slug": "lbf*s^2/ft",
    "psi": "lbf/in^2", "ksi": "1000*psi", "atm": "101325*Pa", "Torr": "atm/760", "gal": "231*in^3",
    "mph": "mi/h", "kmh": "km/h", "kts": "nmi/h", "HP_I": "550*ft*lbf/s", "Btu_IT": "105505585262*J/10^8",
    "rad": "1", "deg": "pi/180", "rev": "2*pi", "rpm": "2*pi/min", "Celsius": "K", "Fahrenheit": "5*K/9",
    "Rankine": "5*K/9", "ha": "10000*m^2", "c_0": "299792458*m/s",
}  # fmt: skip
_POWERS = {"T": 12, "G": 9, "M": 6, "k": 3, "h": 2, "d": -1, "c": -2, "m": -3, "mc": -6, "n": -9, "p": -12}
_WORDS = {
    "meter": "m", "kilogram": "kg", "second": "s", "ampere": "A", "kelvin": "K", "mole": "mol", "newton": "N",
    "pascal": "Pa", "joule": "J", "watt": "W", "coulomb": "C", "volt": "V", "ohm": "Ohm", "farad": "F",
    "henry": "H", "hertz": "Hz", "tesla": "T", "weber": "Wb", "gram": "g", "liter": "l", "minute": "min",
    "hour": "h", "hr": "h", "day": "d", "inch": "in", "foot": "ft", "mile": "mi", "degree": "deg", "radian": "rad",
    "kilometer": "km", "centimeter": "cm", "millimeter": "mm", "sec": "s", "Btu": "Btu_IT",
}  # fmt: skip
_DIMENSIONS = {
    "Length": "m", "Area": "m^2", "Volume": "m^3", "Mass": "kg", "Time": "s", "Velocity": "m/s", "Force": "N",
    "Pressure": "Pa", "Energy": "J", "Power": "W", "Temperature": "K", "Frequency": "Hz",
}  # fmt: skip
_ZEROS = {"Celsius": "27315/100", "Fahrenheit": "45967/100"}  # how far above absolute zero each starts
_DEFINITIONS = {
    prefix + name: f"10^({power})*{name}"
    for prefix, power in _POWERS.items()
    for name in (*_BASES, *_PREFIXED)
    if name != "kg" and prefix + name not in (*_BASES, *_PREFIXED)
} | _PREFIXED | _OTHERS  # fmt: skip


def _unit(name: str) -> Expr:
    name = _WORDS.get(name, name)
    if name not in _BASES and name not in _DEFINITIONS:
        raise failure("units:UnknownUnit", f"'{name}' is not a known unit.")
    return optional("sympy.physics.units").Quantity(f"[{name}]", latex_repr=rf"\mathrm{{{name}}}")


def _read_units(text: str) -> Expr:
    item = read(text).item()
    return item.xreplace({each: _unit(each.name) for each in item.free_symbols})


def units_in(item: Expr) -> list[Expr]:
    return sorted(
        {each for each in sp.preorder_traversal(item) if type(each).__name__ == "Quantity"}, key=str
    )


def _name(unit: Expr) -> str:
    return unit.name.name.strip("[]")


@functools.cache
def _meaning(unit: Expr) -> Expr:
    return unit if _name(unit) in _BASES else _in_base_units(_read_units(_DEFINITIONS[_name(unit)]))


def _in_base_units(item: Expr) -> Expr:
    return item.xreplace({each: _meaning(each) for each in units_in(item)})


def _unit_part(term: Expr) -> Expr:
    return sp.Mul(*(each for each in sp.Mul.make_args(term) if units_in(each)))


def _split(item: Expr) -> tuple[Expr, Expr]:
    """The value and the units."""
    units = units_in(item)
    value, rest = sp.factor_terms(item).as_independent(*units, as_Add=False) if units else (item, sp.S.One)
    if rest.has(sp.Add) or rest.free_symbols:
        raise failure("units:Incompatible", "The terms have different units. Use unitConvert.")
    return value, rest


def _dimension(item: Expr) -> Expr:
    return _split(_in_base_units(item))[1]


def _converted(term: Expr, targets: Sequence[Expr]) -> Expr:
    """To one target if it fits the whole term. Otherwise each unit that a target's power fits is replaced."""
    for target in targets:
        if not units_in(ratio := sp.factor_terms(_in_base_units(term / target))):
            return ratio * target
    changes = {}
    for unit in units_in(term):
        powers = (target**power for target in targets for power in (1, 2, 3, -1))
        if fit := next((each for each in powers if _dimension(each) == _dimension(unit)), None):
            changes[unit] = _in_base_units(unit / fit) * fit
    return term.xreplace(changes)


def with_units_cancelled(item: Expr) -> Expr:
    """What `simplify` does first: units of one kind become the first of them, and mixed ones cancel."""
    if len(units := units_in(item)) < 2:
        return item
    item = _converted_terms(item, [], units)
    plain = sp.factor_terms(_in_base_units(item))
    return plain if len(units_in(plain)) < len(units_in(item)) else item


def _converted_terms(item: Expr, targets: Sequence[Expr], kept: Sequence[Expr] = ()) -> Expr:
    firsts = {_dimension(each): each for each in kept[::-1]}
    item = item.xreplace({x: _in_base_units(x / firsts[_dimension(x)]) * firsts[_dimension(x)] for x in kept})
    return sp.Add(*(_converted(term, targets) for term in sp.Add.make_args(item)))


class Units(Object):
    class_name = "symbolicUnitsCollection"

    def get_field(self, name: str) -> Value:
        return row([_unit(name)])


@builtin("symunit")
def symunit(name: Value = None) -> Value:
    """u = symunit gives the units, such as u.m, u.kN and u.Celsius, which multiply symbolic values.

    Example:
        u = symunit; assert(strcmp(char(3*u.m/u.s), '(3*[m])/[s]'))
    """
    return Units() if name is None else row([_unit(to_str(name))])


@builtin("unitConvert", on=Sym)
def unit_convert(formula: Value, target: Value, *args: Value) -> Sym:
    """unitConvert(S,units) converts to some units, or to 'SI', with 'Derived' for N, J and their kin.

    Temperatures are differences, unless 'Temperature' is 'absolute'.

    Example:
        u = symunit; assert(isequal(unitConvert(36*u.km/u.hr, u.m/u.s), 10*u.m/u.s))
    """
    rest, flags = take_flags(args, "Derived")
    mode = take_pairs(rest, {"Temperature": "difference"})[1]["Temperature"]
    is_absolute = parse_choice(mode, ("difference", "absolute")) == "absolute"
    is_system = is_text(target) and parse_choice(target, ["SI"])
    targets = [_unit(name) for name in _DERIVED if flags] if is_system else as_sym(target).items()

    def converted(item: Expr) -> Expr:
        if is_absolute:
            (value, unit), goal = _split(item), _unit("K") if is_system else targets[0]
            before, after = (sp.Rational(_ZEROS.get(_name(each), "0")) for each in (unit, goal))
            return ((value + before) * _in_base_units(unit / goal) - after) * goal
        return _converted_terms(_in_base_units(item) if is_system else item, targets)

    return as_sym(formula).sides(converted)


@builtin("separateUnits")
def separate_units(formula: Value) -> tuple[Sym, Sym]:
    """[values,units] = separateUnits(S) takes the units off.

    Example:
        u = symunit; [x, unit] = separateUnits(2*u.m); assert(x == 2 && isequal(unit, u.m))
    """
    alike = as_sym(formula).each(
        lambda item: _converted_terms(item, [], units_in(item)) if item.is_Add else item
    )
    return alike.sides(lambda item: _split(item)[0]), alike.sides(lambda item: _split(item)[1])


@builtin("findUnits", on=Sym)
def find_units(formula: Sym) -> Sym:
    """findUnits(S) is a row of the units that occur.

    Example:
        u = symunit; assert(isequal(findUnits(2*u.m/u.s), [u.m u.s]))
    """
    return row(units_in(sp.Tuple(*formula.items())))


@builtin("checkUnits", on=Sym)
def check_units(formula: Sym, kind: Value = None) -> Value:
    """checkUnits(S) tells whether all terms have the same units (Consistent), and the same dimensions (Compatible).

    Example:
        u = symunit; c = checkUnits(u.m == 3*u.ft); assert(c.Compatible && ~c.Consistent)
    """

    def agree(item: Expr, in_base: bool) -> bool:
        sides = item.args if item.is_Relational else [item]
        terms = [term for side in sides for term in sp.Add.make_args(sp.expand(side)) if term != 0]
        plain = (_in_base_units(term) if in_base else term for term in terms)
        return len({_unit_part(term) for term in plain}) < 2

    verdicts = {
        name: np.reshape(
            [agree(each, name == "Compatible") for each in formula.items()], formula.data.shape, order="F"
        )
        for name in ("Consistent", "Compatible")
    }
    return (
        verdicts[parse_choice(kind, list(verdicts))]
        if kind
        else {k: normalize(v) for k, v in verdicts.items()}
    )


@builtin("str2symunit")
def str2symunit(text: Value) -> Sym:
    """str2symunit('km/hour') reads units from text.

    Example:
        u = symunit; assert(isequal(str2symunit('km/hour'), u.km/u.h))
    """
    return row(map(_read_units, text_list(text)))


@builtin("symunit2str", on=Sym)
def symunit2str(unit: Value) -> str:
    """symunit2str(unit) is the text of some units.

    Example:
        u = symunit; assert(strcmp(symunit2str(u.m/u.s), 'm/s'))
    """
    return Text()(scalar(unit)).replace("[", "").replace("]", "")


@builtin("unitConversionFactor", on=Sym)
def unit_conversion_factor(source: Value, target: Value) -> Sym:
    """unitConversionFactor(a,b) is how many of unit b make one of unit a.

    Example:
        u = symunit; assert(unitConversionFactor(u.ft, u.in) == 12)
    """
    if units_in(ratio := _in_base_units(scalar(source) / scalar(target))):
        raise failure("units:Incompatible", "The units have different dimensions.")
    return row([ratio])


@builtin("unitInfo", pure=False)
def unit_info(subject: Value = None) -> None:
    """unitInfo(unit) shows a unit in base units, and unitInfo('Energy') lists the units of a dimension.

    Example:
        assert(contains(evalc("unitInfo('Pressure')"), 'psi = '))
    """
    names = [*_BASES, *_PREFIXED, *_OTHERS]
    if (
        isinstance(subject, Sym)
        or subject is not None
        and to_str(subject) in (*_BASES, *_DEFINITIONS, *_WORDS)
    ):
        names = list(
            map(_name, units_in(scalar(subject) if isinstance(subject, Sym) else _unit(to_str(subject))))
        )
    elif subject is not None:
        wanted = _dimension(_read_units(_DIMENSIONS[parse_choice(subject, list(_DIMENSIONS))]))
        names = [name for name in names if _dimension(_unit(name)) == wanted]
    context.active.write("".join(f"{name} = {Text()(_in_base_units(_unit(name)))}\n" for name in names))
