"""The value of money over time: annuities, cash flows and depreciation."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from mgpu_kernel.errors import MatlabError
from mgpu_kernel.library.host_arrays import doubles, flat, reals
from mgpu_kernel.library.signals.spectra import channels
from mgpu_kernel.runtime.arguments import given
from mgpu_kernel.runtime.registry import call_builtin, topic
from mgpu_kernel.runtime.values import Value, is_numeric, to_float, to_int
from mgpu_kernel.runtime.warning_state import warn

builtin = topic("Finance", pure=True)


def invalid(message: str) -> MatlabError:
    return MatlabError("finance:invalidInput", message)


def numbers_or(value: Value, default: float = 0.0) -> np.ndarray:
    """An optional argument, for which `[]` also means the default."""
    return doubles(value if given(value) else default)


def _annuity(rate: np.ndarray, periods: np.ndarray, due: Value) -> np.ndarray:
    """What a payment of one in each period is worth at the start."""
    return np.where(
        rate == 0, periods, -np.expm1(-periods * np.log1p(rate)) / rate * (1 + rate * numbers_or(due))
    )


@builtin("pvfix")
def pvfix(rate: Value, periods: Value, payment: Value, extra: Value = None, due: Value = None) -> Value:
    """pvfix(rate,n,payment,extra,due) is the present value of n equal payments, and of an extra one with the last.

    due is 1 where payments are made at the start of each period.

    Example:
        assert(abs(pvfix(0.06/12, 60, 200) - 10345.11) < 0.01)
    """
    r, n = doubles(rate), doubles(periods)
    return doubles(payment) * _annuity(r, n, due) + numbers_or(extra) / (1 + r) ** n


@builtin("fvfix")
def fvfix(rate: Value, periods: Value, payment: Value, present: Value = None, due: Value = None) -> Value:
    """fvfix(rate,n,payment,present,due) is the future value of n equal payments and an opening balance.

    Example:
        assert(abs(fvfix(0.09/12, 120, 200, 1500) - 42379.89) < 0.01)
    """
    r, n = doubles(rate), doubles(periods)
    return (doubles(payment) * _annuity(r, n, due) + numbers_or(present)) * (1 + r) ** n


@builtin("payper")
def payper(rate: Value, periods: Value, present: Value, future: Value = None, due: Value = None) -> Value:
    """payper(rate,n,present,future,due) is the payment in each period of a loan or an annuity.

    Example:
        assert(abs(payper(0.1175/12, 36, 9000) - 297.86) < 0.01)
    """
    r, n = doubles(rate), doubles(periods)
    return (doubles(present) + numbers_or(future) / (1 + r) ** n) / _annuity(r, n, due)


@builtin("annuterm")
def annuterm(rate: Value, payment: Value, present: Value, future: Value = None, due: Value = None) -> Value:
    """annuterm(rate,payment,present,future,due) is the number of periods in which savings reach a future value.

    Example:
        assert(abs(annuterm(0.09/12, 200, 1500, 5000) - 15.68) < 0.01)
    """
    r = doubles(rate)
    forever = doubles(payment) * (1 + r * numbers_or(due)) / r
    periods = np.log((numbers_or(future) + forever) / (doubles(present) + forever)) / np.log1p(r)
    return np.where(r == 0, (numbers_or(future) - doubles(present)) / doubles(payment), periods)


def _rates_of_return(flows: np.ndarray) -> np.ndarray:
    roots = np.roots(flows)
    return np.sort(roots[(abs(roots.imag) < 1e-9) & (roots.real > 0)].real - 1)


def _rate_of_return(flows: np.ndarray) -> float:
    """The least rate that is positive, or else the greatest."""
    rates = _rates_of_return(flows)
    if rates.size > 1:
        warn("finance:irr:MultipleRates", "Multiple rates of return.")
    return next(iter(rates[rates > 0]), rates[-1]) if rates.size else math.nan


@builtin("annurate", pure=False)
def annurate(
    periods: Value, payment: Value, present: Value, future: Value = None, due: Value = None
) -> Value:
    """annurate(n,payment,present,future,due) is the interest rate in each period of a loan.

    Example:
        assert(abs(annurate(48, 130, 5000) - 0.0094) < 1e-4)
    """
    flows = np.roll(np.r_[0, np.full(to_int(periods), to_float(payment))], -int(numbers_or(due).item()))
    flows[0] -= to_float(present)
    flows[-1] += numbers_or(future).item()
    return _rate_of_return(flows)


@builtin("amortize")
def amortize(
    rate: Value, periods: Value, present: Value, future: Value = None, due: Value = None
) -> tuple[Value, ...]:
    """[principal,interest,balance,payment] = amortize(rate,n,present,future,due) is the schedule of a loan.

    Example:
        [p, i, b] = amortize(0.09/6, 6, 500); assert(abs(p(1) - 80.26) < 0.01 && i(1) == 7.5 && abs(b(6)) < 1e-9)
    """
    r, payment = to_float(rate), payper(rate, periods, present, future, due).item()
    balance, rows = to_float(present), []
    for period in range(to_int(periods)):
        interest = 0.0 if period == 0 and numbers_or(due).item() else r * balance
        balance -= payment - interest
        rows.append((payment - interest, interest, balance))
    return *np.transpose(rows), payment


@builtin("irr", pure=False)
def irr(flows: Value) -> tuple[Value, Value]:
    """[rate,all] = irr(flows) is the internal rate of return of each column of periodic cash flows.

    Example:
        assert(abs(irr([-100000 10000 20000 30000 40000 50000]) - 0.1201) < 1e-4)
    """
    streams = channels(flows).T
    every = [_rates_of_return(each) for each in streams]
    most = max(map(len, every))
    padded = [np.pad(each, (0, most - each.size), constant_values=np.nan) for each in every]
    return np.array([_rate_of_return(each) for each in streams]), np.transpose(padded)


def _times(count: int, dates: Value) -> np.ndarray:
    """Of each cash flow: in periods, or in years if there are dates."""
    if not given(dates):
        return np.arange(count)[:, None]
    days = channels(dates if is_numeric(dates) else call_builtin("datenum", dates))
    if len(days) != count:
        raise invalid("There must be one date for each cash flow.")
    return (days - days[0]) / 365


@builtin("pvvar")
def pvvar(flows: Value, rate: Value, dates: Value = None) -> Value:
    """pvvar(flows,rate,dates) is the net present value of each column of cash flows, the first of which is now.

    Example:
        assert(abs(pvvar([-10000 2000 1500 3000 3800 5000], 0.08) - 1715.39) < 0.01)
    """
    streams = channels(flows)
    return (streams / (1 + flat(rate)) ** _times(len(streams), dates)).sum(axis=0)


@builtin("fvvar")
def fvvar(flows: Value, rate: Value, dates: Value = None) -> Value:
    """fvvar(flows,rate,dates) is the value of each column of cash flows at the time of the last.

    Example:
        assert(abs(fvvar([-10000 2000 1500 3000 3800 5000], 0.08) - 2520.47) < 0.01)
    """
    return pvvar(flows, rate, dates) * (1 + flat(rate)) ** _times(len(channels(flows)), dates)[-1]


@builtin("mirr")
def mirr(flows: Value, borrowing: Value, reinvesting: Value) -> Value:
    """mirr(flows,finance,reinvest) is the modified internal rate of return.

    Example:
        assert(abs(mirr([-100000 20000 -10000 30000 38000 50000], 0.09, 0.12) - 0.0832) < 1e-4)
    """
    streams = channels(flows)
    gain = fvvar(np.maximum(streams, 0), reinvesting) / -pvvar(np.minimum(streams, 0), borrowing)
    return gain ** (1 / (len(streams) - 1)) - 1


@builtin("effrr")
def effrr(rate: Value, periods: Value = None) -> Value:
    """effrr(rate,n) is the effective yearly rate of one that is compounded n times, or else continuously.

    Example:
        assert(abs(effrr(0.09, 12) - 0.0938) < 1e-4)
    """
    r = doubles(rate)
    return np.expm1(r if periods is None else doubles(periods) * np.log1p(r / doubles(periods)))


@builtin("nomrr")
def nomrr(rate: Value, periods: Value) -> Value:
    """nomrr(rate,n) is the nominal yearly rate that gives an effective one when compounded n times.

    Example:
        assert(abs(nomrr(effrr(0.09, 12), 12) - 0.09) < 1e-14)
    """
    return doubles(periods) * np.expm1(np.log1p(doubles(rate)) / doubles(periods))


def _mean_time(flows: Value, rate: Value, weight: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    amounts = reals(flows, "The cash flows")
    times = np.arange(1.0, amounts.size + 1)
    present = amounts / (1 + flat(rate)[:, None]) ** times
    return present @ weight(times) / present.sum(axis=1)


@builtin("cfdur")
def cfdur(flows: Value, rate: Value) -> tuple[Value, Value]:
    """[duration,modified] = cfdur(flows,yield) is Macaulay's duration of cash flows that start after one period.

    Example:
        assert(abs(cfdur([2.5*ones(1, 9) 102.5], 0.025) - 8.9709) < 1e-4)
    """
    duration = _mean_time(flows, rate, lambda times: times)
    return duration, duration / (1 + flat(rate))


@builtin("cfconv")
def cfconv(flows: Value, rate: Value) -> Value:
    """cfconv(flows,yield) is the convexity of cash flows that start after one period.

    Example:
        assert(abs(cfconv([2.5*ones(1, 9) 102.5], 0.025) - 90.4493) < 1e-4)
    """
    return _mean_time(flows, rate, lambda times: times * (times + 1)) / (1 + flat(rate)) ** 2


@builtin("depstln")
def depstln(cost: Value, salvage: Value, life: Value) -> Value:
    """depstln(cost,salvage,life) is the yearly depreciation along a straight line.

    Example:
        assert(depstln(13000, 1000, 10) == 1200)
    """
    return (doubles(cost) - doubles(salvage)) / doubles(life)


@builtin("depsoyd")
def depsoyd(cost: Value, salvage: Value, life: Value) -> Value:
    """depsoyd(cost,salvage,life) is the depreciation of each year by the sum of the years' digits.

    Example:
        assert(isequal(depsoyd(70, 10, 3), [30 20 10]))
    """
    digits = np.arange(to_int(life), 0, -1)
    return (to_float(cost) - to_float(salvage)) * digits / digits.sum()


@builtin("x2mdate")
def x2mdate(days: Value, convention: Value = None) -> Value:
    """x2mdate(n,convention) turns Excel's day numbers into MATLAB's. Convention 1 counts from 1904.

    Example:
        assert(x2mdate(36526) == datenum(2000, 1, 1))
    """
    return doubles(days) + 693960 + 1462 * numbers_or(convention)


@builtin("m2xdate")
def m2xdate(days: Value, convention: Value = None) -> Value:
    """m2xdate(n,convention) undoes x2mdate.

    Example:
        assert(m2xdate(datenum(2000, 1, 1)) == 36526)
    """
    return doubles(days) - x2mdate(0.0, convention)
