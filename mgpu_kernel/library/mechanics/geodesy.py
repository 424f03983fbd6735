"""Places on the Earth: geodetic, Earth-centred and local coordinates."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import numpy as np

from mgpu_kernel.errors import unsupported
from mgpu_kernel.library.host_arrays import doubles
from mgpu_kernel.library.records import Record
from mgpu_kernel.runtime.arguments import parse_choice
from mgpu_kernel.runtime.calls import too_few_inputs
from mgpu_kernel.runtime.registry import topic
from mgpu_kernel.runtime.values import Value, is_text, to_float

builtin = topic("Mechanics", pure=True)

Triple = Sequence[np.ndarray]
_RADIUS, _FLATTENING, _MEAN_KILOMETRES = 6378137.0, 1 / 298.257223563, 6371.0
_METRES = {"meter": 1.0, "meters": 1.0, "m": 1.0, "kilometer": 1e3, "kilometers": 1e3, "km": 1e3}


@builtin("wgs84Ellipsoid")
def wgs84(unit: Value = "meter") -> Record:
    """wgs84Ellipsoid(unit) is the Earth's ellipsoid, in 'meter' or 'kilometer'.

    Example:
        e = wgs84Ellipsoid; assert(e.SemimajorAxis == 6378137)
    """
    a, f = _RADIUS / _METRES[parse_choice(unit, list(_METRES))], _FLATTENING
    fields = {"SemimajorAxis": a, "SemiminorAxis": a * (1 - f), "Flattening": f, "InverseFlattening": 1 / f}
    return Record(
        "referenceEllipsoid", fields | {"Eccentricity": (f * (2 - f)) ** 0.5, "MeanRadius": a * (1 - f / 3)}
    )


def _to_centred(place: Triple, a: float, f: float) -> Triple:
    latitude, longitude, height = place
    normal = a / np.sqrt(1 - f * (2 - f) * np.sin(latitude) ** 2)
    across = (normal + height) * np.cos(latitude)
    return (
        across * np.cos(longitude),
        across * np.sin(longitude),
        (normal * (1 - f) ** 2 + height) * np.sin(latitude),
    )


def _to_geodetic(place: Triple, a: float, f: float) -> Triple:
    """By Bowring's iteration."""
    (x, y, z), squared = place, f * (2 - f)
    across = np.hypot(x, y)
    reduced = np.arctan2(z, (1 - f) * across)
    for _ in range(4):
        latitude = np.arctan2(
            z + squared * a / (1 - f) * np.sin(reduced) ** 3, across - squared * a * np.cos(reduced) ** 3
        )
        reduced = np.arctan2((1 - f) * np.sin(latitude), np.cos(latitude))
    height = (
        across * np.cos(latitude) + z * np.sin(latitude) - a * np.sqrt(1 - squared * np.sin(latitude) ** 2)
    )
    return latitude, np.arctan2(y, x), height


def _local_axes(latitude: np.ndarray, longitude: np.ndarray) -> list[Triple]:
    """East, north and up."""
    (s, c), (so, co) = ((np.sin(each), np.cos(each)) for each in (latitude, longitude))
    return [(-so, co, 0 * co), (-s * co, -s * so, c), (c * co, c * so, s)]


def _turned(axes: Sequence[Triple], vector: Triple) -> Triple:
    return [functools.reduce(np.add, map(np.multiply, axis, vector)) for axis in axes]


# Each local frame: to east, north and up, and back. Angles are in radians.
_LOCAL: dict[str, tuple[Callable[..., Triple], Callable[..., Triple]]] = {
    "enu": (lambda e, n, u: (e, n, u), lambda e, n, u: (e, n, u)),
    "ned": (lambda n, e, d: (e, n, -d), lambda e, n, u: (n, e, -u)),
    "aer": (
        lambda az, el, r: (r * np.cos(el) * np.sin(az), r * np.cos(el) * np.cos(az), r * np.sin(el)),
        lambda e, n, u: (
            np.arctan2(e, n) % (2 * np.pi),
            np.arctan2(u, np.hypot(e, n)),
            np.sqrt(e * e + n * n + u * u),
        ),
    ),
}


def _converted(source: str, target: str, place: Triple, origin: Triple, a: float, f: float) -> Triple:
    if origin:
        axes, centre = _local_axes(*origin[:2]), _to_centred(origin, a, f)
    if source in _LOCAL:
        place = list(map(np.add, centre, _turned(list(zip(*axes, strict=True)), _LOCAL[source][0](*place))))
    place = _to_centred(place, a, f) if source == "geodetic" else place
    if target in _LOCAL:
        return _LOCAL[target][1](*_turned(axes, list(map(np.subtract, place, centre))))
    return _to_geodetic(place, a, f) if target == "geodetic" else place


def _scaled(frame: str, place: Triple, factor: float) -> Triple:
    return [place[0] * factor, place[1] * factor, place[2]] if frame in ("geodetic", "aer") else place


def _define(source: str, target: str) -> None:
    is_local = source in _LOCAL or target in _LOCAL
    name, form = f"{source}2{target}", "a,b,c,lat0,lon0,h0,spheroid" if is_local else "spheroid,a,b,c"
    there, back = (
        f"{each}(%s, 45, 10, 0, e)" if is_local else f"{each}(e, %s)" for each in (name, f"{target}2{source}")
    )
    start = "4e6, 1e6, 5e6" if source == "ecef" else "40, 20, 100"

    def convert(*args: Value) -> tuple[Value, ...]:
        spheroid = next((each for each in args if isinstance(each, Record)), None)
        numbers = [doubles(each) for each in args if each is not spheroid and not is_text(each)]
        if spheroid is None or len(numbers) != 3 + 3 * is_local:
            raise too_few_inputs()
        unit = (
            1.0
            if is_text(args[-1]) and parse_choice(args[-1], ("degrees", "radians")) == "radians"
            else np.pi / 180
        )
        origin = _scaled("geodetic", numbers[3:], unit) if is_local else ()
        shape = (spheroid.fields["SemimajorAxis"], spheroid.fields["Flattening"])
        return tuple(
            _scaled(
                target,
                _converted(source, target, _scaled(source, numbers[:3], unit), origin, *shape),
                1 / unit,
            )
        )

    convert.__doc__ = (
        f"[x,y,z] = {name}({form}) converts coordinates. Angles are in degrees, unless 'radians' follows.\n\nExample:\n"
        f"    e = wgs84Ellipsoid; [x, y, z] = {there % start};\n"
        f"    [x, y, z] = {back % 'x, y, z'}; assert(norm([x y z] - [{start}]) < 1e-6)"
    )
    builtin(name)(convert)


_define("geodetic", "ecef")
_define("ecef", "geodetic")
for _global in ("geodetic", "ecef"):
    for _local in _LOCAL:
        _define(_global, _local)
        _define(_local, _global)


def _of_rows(
    source: str, target: str, rows: Value, origin: Value = None, a: float = _RADIUS, f: float = _FLATTENING
) -> Value:
    centre = () if origin is None else _scaled("geodetic", list(doubles(origin).T), np.pi / 180)
    found = _converted(source, target, _scaled(source, list(doubles(rows).T), np.pi / 180), centre, a, f)
    return np.column_stack(_scaled(target, found, 180 / np.pi))


def _shape(args: Sequence[Value]) -> dict[str, float]:
    return {"f": to_float(args[0]), "a": to_float(args[1])} if len(args) == 2 else {}


@builtin("lla2ecef")
def lla2ecef(rows: Value, *shape: Value) -> Value:
    """lla2ecef(P,flattening,radius) converts rows of latitude, longitude and height, by default on WGS 84.

    Example:
        assert(isequal(lla2ecef([0 0 3]), [6378140 0 0]))
    """
    return _of_rows("geodetic", "ecef", rows, **_shape(shape))


@builtin("ecef2lla")
def ecef2lla(rows: Value, *shape: Value) -> Value:
    """ecef2lla(P,flattening,radius) undoes lla2ecef.

    Example:
        assert(norm(ecef2lla([0 0 6356752.314245]) - [90 0 0]) < 1e-6)
    """
    return _of_rows("ecef", "geodetic", rows, **_shape(shape))


@builtin("dcmecef2ned")
def dcmecef2ned(latitude: Value, longitude: Value) -> Value:
    """dcmecef2ned(lat,lon) turns Earth-centred vectors into north, east and down: a page for each place.

    Example:
        assert(isequal(dcmecef2ned(0, 0), [0 0 1; 0 1 0; -1 0 0]))
    """
    east, north, up = np.array(
        _local_axes(*(np.radians(doubles(each).ravel()) for each in (latitude, longitude)))
    )
    return np.array([north, east, -up]) + 0.0


@builtin("distance")
def distance(*args: Value) -> tuple[Value, Value]:
    """[arc,azimuth] = distance(lat1,lon1,lat2,lon2) is the great circle between points of a sphere, in degrees.

    Example:
        [arc, azimuth] = distance(0, 0, 0, 90); assert(norm([arc azimuth] - 90) < 1e-12)
    """
    arrays = [np.radians(doubles(each)) for each in args]
    if len(arrays) == 2:
        arrays = [each[:, [at]] for each in arrays for at in (0, 1)]
    if len(arrays) != 4:
        raise unsupported("distance on an ellipsoid, or with options")
    east, north, up = _turned(_local_axes(*arrays[:2]), _local_axes(*arrays[2:])[2])
    return np.degrees(np.arctan2(np.hypot(east, north), up)), np.degrees(np.arctan2(east, north)) % 360


@builtin("deg2km")
def deg2km(degrees: Value, radius: Value = _MEAN_KILOMETRES) -> Value:
    """deg2km(arc,radius) is the length of an arc, by default on the Earth.

    Example:
        assert(abs(deg2km(1) - 111.195) < 1e-3)
    """
    return np.radians(doubles(degrees)) * to_float(radius)


@builtin("km2deg")
def km2deg(length: Value, radius: Value = _MEAN_KILOMETRES) -> Value:
    """km2deg(length,radius) undoes deg2km.

    Example:
        assert(abs(km2deg(111.195) - 1) < 1e-5)
    """
    return np.degrees(doubles(length) / to_float(radius))
