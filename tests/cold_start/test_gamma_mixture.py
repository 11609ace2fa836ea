"""The prior over items' popularity."""

import numpy as np
import pytest
from scipy import stats

from conbandit.fitting.gamma_mixture import GammaMixture, fit_heavy_tail


@pytest.mark.parametrize(("likes", "expected"), [(0, 0), (0, 5), (3, 0.2), (400, 30)])
def test_the_posterior_is_that_of_bayes_rule(likes, expected):
    prior = GammaMixture(3, np.array([0.5, 5.5]), np.array([0.9, 0.1]))
    grid = np.linspace(0, 100, 200_001)
    density = prior.weights @ stats.gamma.pdf(grid, 3, scale=prior.means[:, None] / 3)
    density *= stats.poisson.pmf(likes, expected * grid)
    mean, square = (np.average(grid**power, weights=density) for power in (1, 2))
    found = prior.posterior(np.array([likes], float), np.array([expected], float))
    np.testing.assert_allclose(np.ravel(found), [mean, np.log(square / mean**2) ** 0.5], rtol=1e-4)


def test_a_hit_is_believed_where_there_are_hits_and_doubted_where_items_are_alike():
    random, expected = np.random.default_rng(0), np.full(3000, 2.0)
    believed = []
    for multiples in (random.lognormal(-0.5, 1, 3000), np.ones(3000)):
        mean, prior = fit_heavy_tail(random.poisson(expected * multiples), expected, most=100)
        assert mean == pytest.approx(multiples.mean(), rel=0.1)
        assert prior.weights @ prior.means == pytest.approx(1)
        believed.append(mean * prior.posterior(np.array([4.0]), np.array([0.5]))[0][0])
    assert believed[0] > 3.5 > 2.5 > believed[1]


def test_no_gamma_lies_above_the_most_that_is_possible():
    mean, prior = fit_heavy_tail(np.array([0.0, 50.0]), np.ones(2), most=5)
    assert 2 < mean * prior.means.max() <= 5
