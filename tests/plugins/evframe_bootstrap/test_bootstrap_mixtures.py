import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from sklearn.datasets import load_iris
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale

from evframe_bootstrap import _kernels, _mixtures
from evframe_bootstrap._mixtures import RIDGE, Mixtures, fit_mixtures
from evframe_bootstrap._resampling import EM, draw_counts

Z = scale(load_iris().data)
UNIT_PRECISIONS = {
    "full": np.tile(np.eye(4), (3, 1, 1)),
    "tied": np.eye(4),
    "diag": np.ones((3, 4)),
    "spherical": np.ones(3),
}


@pytest.mark.parametrize("kind", UNIT_PRECISIONS)
def test_weighted_batch_equals_scikit_learn_on_each_resample(kind, monkeypatch):
    monkeypatch.setattr(_mixtures, "CELLS_PER_BLOCK", 1)  # two blocks of rows
    counts, centers = np.array([draw_counts(150, seed) for seed in range(4)]), Z[[0, 60, 120]]
    narrow = Mixtures.around(np.tile(centers, (4, 1, 1)), kind)
    starts = narrow._replace(covariances=narrow.covariances / RIDGE)
    fitted = fit_mixtures(Z, counts, starts, kind, max_iter=500, tol=1e-5)
    posteriors = fitted.mixtures.posteriors(Z)
    assert fitted.converged.all()
    for b, count in enumerate(counts):
        peer = GaussianMixture(
            3,
            covariance_type=kind,
            tol=1e-5,
            reg_covar=RIDGE,
            max_iter=500,
            weights_init=np.full(3, 1 / 3),
            means_init=centers,
            precisions_init=UNIT_PRECISIONS[kind],
        ).fit(Z.repeat(count, axis=0))
        assert_allclose(fitted.mixtures.means[b], peer.means_, atol=1e-8)
        assert_allclose(posteriors[..., b], peer.predict_proba(Z), atol=1e-8)
        assert fitted.log_likelihoods[b] == pytest.approx(peer.lower_bound_, abs=1e-8)


@pytest.mark.parametrize("shape", [(1, 2, 1), (1, 2, 1, 1)], ids=["diagonal", "full"])
def test_posteriors_survive_densities_that_underflow(shape):
    mixture = Mixtures(np.full((1, 2), 0.5), np.array([[[0.0], [1.0]]]), np.ones(shape))
    assert_allclose(mixture.posteriors(np.array([[50.0]])).ravel(), [3.179970900e-22, 1], rtol=1e-9)


def test_a_component_that_no_resampled_row_supports_stays_finite():
    rows, counts = np.array([[-1.0], [-0.9], [-0.8], [9.0]]), np.array([[2, 1, 1, 0]])
    start = Mixtures.around(np.array([[[-0.9], [9.0]]]), "full")
    mixtures = fit_mixtures(rows, counts, start, "full", 100, 1e-5).mixtures
    assert_allclose(mixtures.posteriors(rows)[:, 0], 1)
    assert EM(rows, "full", 100, 1e-5).collapsed(mixtures).all()


def test_the_kernel_matches_numpy():
    rng = np.random.default_rng(0)
    joint, counts = rng.normal(0, 200, (3, 4, 50)), rng.poisson(1, (3, 50)).astype(np.uint16)
    compiled, log_likelihoods = joint.copy(), np.zeros(3)
    _kernels.to_counted_posteriors(compiled, counts, _mixtures.LEAST_LOG_RATIO, log_likelihoods)
    assert_allclose(log_likelihoods, (counts * logsumexp(joint, axis=1)).sum(axis=1), rtol=1e-12)
    assert_allclose(compiled, counts[:, None] * _mixtures.to_posteriors(joint), rtol=1e-12)
