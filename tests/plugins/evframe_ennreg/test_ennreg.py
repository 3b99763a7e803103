import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.utils.estimator_checks import check_estimator

from evframe import GRFN, InputError
from evframe.files import load_model, save_model
from evframe_ennreg import ENNreg
from evframe_ennreg._network import Network, Penalties
from tests.support import reference

CASES = {case["id"]: case for case in reference("grfn")["cases"]}
PAPER = CASES["38"]["input"]
MODEL = {name: np.array(value, float) for name, value in PAPER["model"].items()}
NETWORK = Network(
    *(MODEL[name] for name in ("prototypes", "slopes", "intercepts", "gamma")),
    np.log(MODEL["sigma"]),
    np.log(MODEL["h"]),
)
X, Y = np.array(PAPER["X"], float), np.array(PAPER["y"])


@pytest.mark.parametrize("id", ["36", "37"])
def test_the_output_is_the_reference(id):
    out, expected = (
        NETWORK.pooled(np.array([CASES[id]["input"]["x"]], float)),
        CASES[id]["expected"],
    )
    found = [out.mu[0], out.variance[0] ** 0.5, np.exp(out.log_h[0])]
    assert_allclose(found, [expected[name] for name in ("mu", "sigma", "h")], rtol=1e-9)


def published_cost(epsilon):
    out = NETWORK.pooled(X)
    belief = GRFN(out.mu, out.variance**0.5, np.exp(out.log_h))
    t, a, b = belief.sigma * np.sqrt(1 + belief.h * out.variance), Y - epsilon, Y + epsilon
    pl, left = belief.pl(a, b), norm.cdf((Y - out.mu) / t)
    surrogate = pl - belief.contour(a) * left - belief.contour(b) * (1 - left)
    penalty = 0.1 * MODEL["h"].mean() + 0.2 * (MODEL["gamma"] ** 2).mean()
    return np.mean(-0.9 * np.log(surrogate) - 0.1 * np.log(pl)) + penalty


def test_the_cost_is_the_limit_of_the_published_one():
    assert published_cost(0.05) == pytest.approx(CASES["38"]["expected"]["cost"], rel=1e-9)
    limit = NETWORK.cost(X, Y, 0.1, Penalties(0.1, 0.2, 0))[0]
    assert limit == pytest.approx(published_cost(1e-5) + 0.9 * np.log(2e-5), abs=1e-5)


def test_the_gradient_is_that_of_finite_differences():
    def cost(values):
        return NETWORK.shaped(values).cost(X, Y, 0.3, Penalties(0.1, 0.2, 0.7))

    start = NETWORK.flat()
    slopes = [(cost(start + d)[0] - cost(start - d)[0]) / 2e-6 for d in 1e-6 * np.eye(len(start))]
    assert_allclose(cost(start)[1].flat(), slopes, atol=1e-7)


def test_it_learns_a_curve_knows_nothing_far_away_and_is_saved(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, (150, 1))
    model = ENNreg(max_iter=40, random_state=0).fit(
        x, 100 * np.sin(x[:, 0]) + rng.normal(0, 10, 150)
    )
    grid = np.linspace(-2.5, 2.5, 20)[:, None]
    assert np.abs(model.predict(grid) - 100 * np.sin(grid[:, 0])).mean() < 6
    near, far = model.predict_belief([[0.0], [300.0]]).bel(-1e4, 1e4)
    assert near > 0.99
    assert far < 0.01
    save_model(tmp_path / "m", model)
    assert load_model(tmp_path / "m").estimator().predict_belief(grid) == model.predict_belief(grid)
    with pytest.raises(InputError, match="slopes"):
        ENNreg().from_state(model.to_state() | {"slopes": np.zeros((1, 7))})


@pytest.mark.slow
def test_it_follows_scikit_learn():
    check_estimator(ENNreg(3, xi=0.01, rho=1, eta=1, max_iter=50))
