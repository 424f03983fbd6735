"""Tests, fits and classifiers against SciPy, statsmodels and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, stats
from sklearn import cluster, cross_decomposition, discriminant_analysis, linear_model, metrics, neighbors, svm
from statsmodels.stats import anova, diagnostic, multicomp, stattools

from mgpu_kernel.library.statistics.families import FAMILIES

RANDOM = np.random.default_rng(3)
X = RANDOM.normal(size=(45, 3))
G, H = RANDOM.integers(1, 4, 45), RANDOM.integers(1, 3, 45)
Y = 1 + X @ [1, -0.5, 0] + 0.6 * G + RANDOM.standard_t(4, 45)
COUNT, HIT, SIZE = RANDOM.poisson(np.exp(1 + X[:, 0] / 2)), (Y > 2.2) * 1, RANDOM.gamma(3, 2, 45)
FRAME = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "g": G, "h": H, "y": Y})
DESIGN, GROUPS = sm.add_constant(X), [Y[level == G] for level in (1, 2, 3)]
A, B, SUMS = X[:, 0], X[:, 1], "y ~ C(g, Sum) * C(h, Sum)"


def glm(response, family):
    found = sm.GLM(response, DESIGN, family).fit(tol=1e-12)
    return [*found.params, *found.bse, found.deviance]


def repeated():
    long = pd.DataFrame({"y": X.ravel(), "who": np.arange(45).repeat(3), "when": np.tile([1, 2, 3], 45)})
    return anova.AnovaRM(long, "y", "who", ["when"]).fit().anova_table.iloc[0, [0, 3]]


def decay():
    values, covariance = optimize.curve_fit(
        lambda x, a, b: a * np.exp(b * x), A, COUNT, [1, 1], xtol=1e-14, ftol=1e-14
    )
    return values + np.outer([-1, 1], np.sqrt(covariance.diagonal())) * stats.t.ppf(0.975, 43)


GLM = "r = [m.Coefficients.Estimate; m.Coefficients.SE; m.Deviance]"
CASES = {
    "r = ranksum(a, b)": lambda: stats.mannwhitneyu(A, B).pvalue,
    "r = ranksum(a(1:6), b(1:8), 'Tail', 'left')": lambda: (
        stats.mannwhitneyu(A[:6], B[:8], alternative="less").pvalue
    ),
    "r = ranksum(n, 2 * g)": lambda: stats.mannwhitneyu(COUNT, 2 * G).pvalue,
    "r = signrank(a(1:12), b(1:12))": lambda: stats.wilcoxon(A[:12], B[:12]).pvalue,
    "r = signrank(n, g)": lambda: stats.wilcoxon(COUNT, G, method="approx").pvalue,
    "r = signtest(a)": lambda: stats.binomtest(int((A > 0).sum()), 45).pvalue,
    "r = kruskalwallis(y, g, 'off')": lambda: stats.kruskal(*GROUPS).pvalue,
    "r = friedman(round(X), 1, 'off')": lambda: stats.friedmanchisquare(*X.round().T).pvalue,
    "[~, r] = kstest(a)": lambda: stats.kstest(A, "norm").pvalue,
    "[~, ~, r] = lillietest(s)": lambda: diagnostic.lilliefors(SIZE)[0],
    "[~, ~, r] = adtest(s)": lambda: diagnostic.normal_ad(SIZE)[0],
    "[~, ~, r] = jbtest(s)": lambda: stats.jarque_bera(SIZE).statistic,
    "[~, r] = corr(n, g, 'Type', 'Spearman')": lambda: stats.spearmanr(COUNT, G).pvalue,
    "[~, r] = corr(a, y, 'Type', 'Kendall')": lambda: stats.kendalltau(A, Y, method="exact").pvalue,
    "[~, ~, r] = ttest2(a, y, 'Vartype', 'unequal')": lambda: stats.ttest_ind(
        A, Y, equal_var=False
    ).confidence_interval(),
    "r = vartestn(y, g, 'Display', 'off', 'TestType', 'BrownForsythe')": lambda: stats.levene(*GROUPS).pvalue,
    "[~, ~, r] = crosstab(g, h)": lambda: stats.chi2_contingency(pd.crosstab(G, H)).pvalue,
    "r = sampsizepwr('t2', [0 1], 0.5, [], 30)": lambda: sm.stats.TTestIndPower().power(0.5, 30, 0.05),
    "[~, ~, t] = anova1(y, g, 'off'); c = multcompare(t, 'Display', 'off'); r = -c(:, [5 3])": lambda: (
        multicomp.pairwise_tukeyhsd(Y, G).confint
    ),
    "r = anovan(y, {g, h}, 'model', 'full', 'display', 'off')": lambda: anova.anova_lm(
        smf.ols(SUMS, FRAME).fit(), typ=3
    ).iloc[1:4, 3],
    "t = anova(fitlm([g h], y, 'interactions', 'CategoricalVars', 1:2)); r = t.F(1:3)": lambda: (
        anova.anova_lm(smf.ols(SUMS, FRAME).fit(), typ=2).F[:3]
    ),
    "t = ranova(fitrm(array2table(X), 'X1-X3 ~ 1')); r = [t.F(1) t.pValue(1)]": repeated,
    "m = fitlm(X, y, 'Weights', s); r = coefCI(m)": lambda: sm.WLS(Y, DESIGN, SIZE).fit().conf_int(),
    "m = fitlm(X, y); r = m.ModelCriterion.AIC": lambda: sm.OLS(Y, DESIGN).fit().aic,
    "m = fitlm(X, y); r = m.Diagnostics.CooksDistance": lambda: (
        sm.OLS(Y, DESIGN).fit().get_influence().cooks_distance[0]
    ),
    "[~, r] = predict(fitlm(X, y), X, 'Prediction', 'observation')": lambda: (
        sm.OLS(Y, DESIGN).fit().get_prediction().conf_int(obs=True)
    ),
    "[~, r] = dwtest(fitlm(X, y))": lambda: stattools.durbin_watson(sm.OLS(Y, DESIGN).fit().resid),
    f"m = fitglm(X, n, 'Distribution', 'poisson'); {GLM}": lambda: glm(COUNT, sm.families.Poisson()),
    f"m = fitglm(X, k, 'Distribution', 'binomial', 'Link', 'probit'); {GLM}": lambda: glm(
        HIT, sm.families.Binomial(sm.families.links.Probit())
    ),
    f"m = fitglm(X, s, 'Distribution', 'gamma', 'Link', 'log'); {GLM}": lambda: glm(
        SIZE, sm.families.Gamma(sm.families.links.Log())
    ),
    "[~, ~, t] = mnrfit(X, g); r = t.t": lambda: sm.MNLogit(G % 3, DESIGN).fit(disp=0).tvalues,
    "r = lasso(X, y, 'Lambda', 0.2, 'Standardize', false)": lambda: (
        linear_model.Lasso(0.2, tol=1e-10).fit(X, Y).coef_
    ),
    "[~, ~, ~, ~, t] = plsregress(X, y, 2); r = t(2:end)": lambda: (
        cross_decomposition.PLSRegression(2, scale=False).fit(X, Y).coef_
    ),
    "r = confint(fit(a, n, 'exp1'))": decay,
    "[t, e, J] = nlinfit(a, n, @(p, x) p(1) * exp(p(2) * x), [1 1]); r = nlparci(t, e, 'jacobian', J)'": decay,
    "r = gamfit(s)": lambda: stats.gamma.fit(SIZE, floc=0)[::2],
    "r = ksdensity(a, b, 'Bandwidth', std(a) / 2)": lambda: stats.gaussian_kde(A, 0.5)(B),
    "r = ecdf(s, 'Censoring', k, 'Function', 'survivor')": lambda: [
        1,
        *sm.SurvfuncRight(SIZE, 1 - HIT).surv_prob,
    ],
    "r = silhouette(X, g, 'euclidean')": lambda: metrics.silhouette_samples(X, G),
    "r = max(dbscan(X, 0.9, 3) - 1, -1)": lambda: cluster.DBSCAN(0.9, min_samples=3).fit_predict(X),
    "r = kmeans(X, 3, 'Start', X(1:3, :)) - 1": lambda: cluster.KMeans(3, init=X[:3], tol=0).fit_predict(X),
    "r = knnsearch([X; X + 3], X / 2, 'K', 3) - 1": lambda: neighbors.KDTree(np.r_[X, X + 3]).query(X / 2, 3)[
        1
    ],
    "[~, ~, ~, r] = perfcurve(k, a, 1)": lambda: metrics.roc_auc_score(HIT, A),
    "[~, r] = predict(fitcknn(X, g, 'NumNeighbors', 5), X / 2)": lambda: (
        neighbors.KNeighborsClassifier().fit(X, G).predict_proba(X / 2)
    ),
    "r = predict(fitcdiscr(X, g, 'Prior', 'uniform'), X)": lambda: (
        discriminant_analysis.LinearDiscriminantAnalysis(priors=[1 / 3] * 3).fit(X, G).predict(X)
    ),
    "[~, t] = predict(fitcsvm(X, k, 'KernelFunction', 'rbf', 'KernelScale', 2), X); r = t(:, 2)": lambda: (
        svm.SVC(gamma=0.25).fit(X, HIT).decision_function(X)
    ),
}


@pytest.mark.parametrize("code", CASES)
def test_agrees_with_a_second_source(cpu, code):
    for name, value in {
        "a": A,
        "b": B,
        "y": Y,
        "g": G,
        "h": H,
        "n": COUNT,
        "k": HIT,
        "s": SIZE,
        "X": X,
    }.items():
        cpu[name] = value.reshape(45, -1) * 1.0
    cpu.run(f"{code};")
    np.testing.assert_allclose(np.squeeze(cpu["r"]), np.squeeze(np.array(CASES[code](), float)), 2e-6, 1e-9)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_the_forms_of_a_family_agree(cpu, family):
    point, values, density, probability = family.known
    law = f"'{family.name}'"
    cpu.run(f"""
        assert(abs(pdf({law}, {point}, {values}) - {density}) < 1e-12)
        assert(abs(cdf({law}, {point}, {values}) - ({probability})) < 1e-12)
        assert(abs(mean(random({law}, {values}, 1, 4000) <= {point}) - ({probability})) < 0.04)
        x = [-Inf -1 0.25 1 2 7 Inf NaN]; p = [-1 0.1 0.6 1 NaN];
        found = [pdf({law}, x(2:6), {values}), cdf({law}, x, {values}), ...
            cdf({law}, x, {values}, 'upper'), icdf({law}, p, {values})];
        parameters = [{values}];""")
    reference, x = family.law(np.ravel(cpu["parameters"])), cpu["x"].ravel()
    densities = (reference.pmf if family.is_discrete else reference.pdf)(x[1:6])
    expected = np.r_[densities, reference.cdf(x), reference.sf(x), reference.ppf(cpu["p"].ravel())]
    np.testing.assert_allclose(cpu["found"].ravel(), expected, atol=1e-12)
