"""Tests and models of time series, against statsmodels and against plain recursions."""

import numpy as np
import pytest
import scipy

tsa = pytest.importorskip("statsmodels.tsa.api")
NOISE = np.random.default_rng(1).standard_normal((600, 2))
WALK = NOISE[:200, :1].cumsum(axis=0)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("model", "trend"), [("AR", "n"), ("ARD", "c"), ("TS", "ct")])
def test_unit_roots(cpu, model, trend):
    cpu["y"] = WALK
    cpu.run(f"[~, p, stat, limit] = adftest(y, 'Model', '{model}', 'Lags', 2);")
    statistic, p, _, _, limits = tsa.adfuller(WALK[:, 0], 2, trend, autolag=None)
    assert cpu["stat"] == pytest.approx(statistic)
    assert (cpu["p"], cpu["limit"]) == pytest.approx((p, limits["5%"]), abs=0.01)


@pytest.mark.filterwarnings("ignore")
def test_stationarity_and_trend(cpu):
    cpu["y"] = WALK
    cpu.run(
        "[~, ~, k] = kpsstest(y, 'Lags', 3); trend = hpfilter(y); [~, ~, a] = adftest(y); [~, ~, b] = pptest(y);"
    )
    assert cpu["k"] == pytest.approx(tsa.kpss(WALK[:, 0], "ct", 3)[0])
    assert cpu["a"] == pytest.approx(cpu["b"])
    np.testing.assert_allclose(cpu["trend"][:, 0], tsa.filters.hpfilter(WALK[:, 0])[1], atol=1e-8)


@pytest.mark.parametrize("unit", [1e-3, 1e4])
def test_an_autoregression_with_a_presample_is_least_squares(cpu, unit):
    y = cpu["y"] = unit * (50 + scipy.signal.lfilter([1], [1, -0.5, 0.2], NOISE[:, :1], axis=0))
    cpu.run("""[M, ~, L] = estimate(arima(2, 0, 0), y(3:end), 'Y0', y(1:2), 'Display', 'off');
        b = [M.Constant M.AR{:} M.Variance]; f = forecast(M, 3, y);""")
    theirs = tsa.AutoReg(y[:, 0], 2).fit()
    np.testing.assert_allclose(cpu["b"][0], [*theirs.params, theirs.sigma2], rtol=1e-4)
    np.testing.assert_allclose(cpu["f"][:, 0], theirs.forecast(3), rtol=1e-5)
    assert cpu["L"] == pytest.approx(theirs.llf)


def test_a_mixed_model_is_near_the_exact_likelihood(cpu):
    y = cpu["y"] = (0.3 + scipy.signal.lfilter([1, 0.4], [1, -0.6], NOISE[:, :1], axis=0)).cumsum(axis=0)
    cpu.run("M = estimate(arima(1, 1, 1), y); b = [M.AR{1} M.MA{1} M.Variance];")
    theirs = tsa.ARIMA(np.diff(y[:, 0]), order=(1, 0, 1)).fit()
    np.testing.assert_allclose(cpu["b"][0], theirs.params[1:], atol=0.01)


@pytest.mark.parametrize("kind", ["garch", "gjr"])
def test_a_variance_model_follows_its_recursion_and_is_recovered(cpu, kind):
    more = ", 'Leverage', 0.1" * (kind == "gjr")
    cpu.run(f"""rng(1); M = {kind}('Constant', 1e-5, 'GARCH', 0.7, 'ARCH', 0.2{more});
        [V, y] = simulate(M, 5000); W = infer(M, y);
        E = estimate({kind}(1, 1), y, 'Display', 'off'); b = [E.GARCH{{1}} E.ARCH{{1}}];""")
    v, y = cpu["V"][:, 0], cpu["y"][:, 0]
    weight = 0.2 + 0.1 * (y[:-1] < 0) * bool(more)
    np.testing.assert_allclose(v[1:], 1e-5 + 0.7 * v[:-1] + weight * y[:-1] ** 2)
    np.testing.assert_allclose(cpu["W"][100:, 0], v[100:])
    np.testing.assert_allclose(cpu["b"][0], [0.7, 0.2], atol=0.05)


def test_a_vector_autoregression(cpu):
    y = cpu["y"] = scipy.signal.lfilter([1], [1, -0.5], NOISE, axis=0) @ [[1, 0.5], [0, 1]]
    cpu.run(
        "[M, ~, L] = estimate(varm(2, 2), y); A = M.AR{2}; f = forecast(M, 3, y); R = irf(M, 'NumObs', 3);"
    )
    theirs = tsa.VAR(y).fit(2)
    np.testing.assert_allclose(cpu["A"], theirs.coefs[1])
    np.testing.assert_allclose(cpu["f"], theirs.forecast(y[-2:], 3))
    np.testing.assert_allclose(cpu["R"], (theirs.ma_rep(2) @ np.linalg.cholesky(theirs.sigma_u_mle)).mT)
    assert cpu["L"] == pytest.approx(theirs.llf)
