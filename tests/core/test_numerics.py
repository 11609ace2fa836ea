"""Cases that other implementations of the linear policies get wrong."""

import numpy as np
import pytest

import conbandit as cb
from core.subjects import names_where

RIDGE = names_where(belief="ridge")
E1 = np.eye(1, 3)


def least_squares(rows, rewards, ridge):
    """By an orthogonal factorisation, which does not square the condition number."""
    dim = rows.shape[1]
    stacked = np.vstack([rows, np.sqrt(ridge) * np.eye(dim)])
    return np.linalg.lstsq(stacked, np.append(rewards, np.zeros(dim)), rcond=None)[0]


def ridge_of(name):
    """Without answers, ConUCB's model of the items is a ridge of (1 - mixing) / mixing."""
    return 1 if name == "conucb" else 0.5


@pytest.mark.parametrize("name", [*RIDGE, "conucb"])
@pytest.mark.parametrize("scale", [1e4, 1e8])
def test_large_and_almost_parallel_features(name, scale):
    rng = np.random.default_rng(0)
    rows = scale * (1 + 0.01 * rng.normal(size=(2000, 10)))
    rewards = rows @ rng.normal(size=10) / scale + rng.normal(0, 0.1, size=2000)
    learner = cb.Learner(name, dim=10)
    learner.observe(rows, rewards)

    assert np.isfinite(learner.scores(rows)).all()
    solved = least_squares(rows, rewards, ridge_of(name))
    np.testing.assert_allclose(rows @ learner.mean, rows @ solved, atol=1e-8)
    eigenvalues = np.linalg.eigvalsh(learner.covariance)
    assert eigenvalues[0] > -1e-15 * eigenvalues[-1]


@pytest.mark.parametrize("name", ["linucb", "conucb"])
def test_a_million_updates_do_not_drift(name):
    rng = np.random.default_rng(0)
    rows = rng.uniform(-1, 2, size=(1_000_000, 7))
    rewards = rows @ rng.normal(size=7) + rng.uniform(-1, 1, size=len(rows))
    learner = cb.Learner(name, dim=7)
    learner.observe(rows, rewards)
    solved = np.linalg.solve(ridge_of(name) * np.eye(7) + rows.T @ rows, rows.T @ rewards)
    np.testing.assert_allclose(learner.mean, solved, rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", names_where(belief="ridge", choice="thompson"))
def test_thompson_scores_spread_as_the_root_of_the_variance(name):
    learner = cb.Learner(cb.policy(name, ridge=1, width=1), dim=3)
    learner.observe(np.repeat(E1, 1000, axis=0), np.zeros(1000))
    scores = []
    for _ in range(2000):
        scores.append(learner.scores(E1)[0])
        learner.recommend(E1)
    assert np.std(scores) == pytest.approx(0.0316, rel=0.06)


@pytest.mark.parametrize("name", names_where(belief="ridge", choice="ucb"))
def test_the_bonus_at_ridge_4_is_a_half(name):
    assert cb.Learner(cb.policy(name, ridge=4, width=1), dim=3).scores(E1) == pytest.approx(0.5)


@pytest.mark.parametrize(("round", "beta"), [(1, 3.5), (1000, 15), (4000, 17)])
def test_the_theory_width_at_the_papers_size(round, beta):
    learner = cb.Learner(cb.policy("linucb", width="theory"), dim=50)
    for _ in range(round - 1):
        learner.recommend([])
    assert learner.scores(np.eye(1, 50) * np.sqrt(0.5)) == pytest.approx(beta, rel=0.04)


def test_a_prior_is_where_the_belief_starts():
    prior = cb.Prior([1, -2], [[4, 1], [1, 0.5]])
    learner = cb.Learner(cb.policy("linucb", prior=prior, reward_noise=0.3, width=0.3), dim=2)
    np.testing.assert_array_equal(learner.mean, prior.mean)
    np.testing.assert_allclose(learner.covariance, prior.covariance)
    # A width equal to reward_noise is one standard deviation.
    np.testing.assert_allclose(learner.scores(np.eye(2)), [1 + 2, -2 + np.sqrt(0.5)])


def test_a_singular_prior_learns_only_where_it_is_unsure():
    direction = np.array([1.0, 2.0, 0.0])
    prior = cb.Prior([0, 0, 5], np.outer(direction, direction))
    learner = cb.Learner(cb.policy("lints", prior=prior), dim=3)
    learner.observe([1, 0, 1], 8)
    np.testing.assert_allclose(learner.mean, prior.mean + direction * 3 / 1.01, atol=1e-8)


@pytest.mark.parametrize("rank", [2, 6])
def test_forgetting_returns_to_the_prior_and_never_winds_up(rank):
    rng = np.random.default_rng(0)
    root = rng.normal(size=(6, rank))
    prior = cb.Prior(rng.normal(size=6), root @ root.T)
    learner = cb.Learner(cb.policy("linucb", prior=prior, forgetting=0.1), dim=6)
    learner.observe(rng.normal(size=(30, 6)), rng.normal(size=30))
    learner.observe(np.zeros((10_000, 6)), np.zeros(10_000))
    np.testing.assert_allclose(learner.mean, prior.mean, atol=1e-7)
    np.testing.assert_allclose(learner.covariance, prior.covariance, atol=1e-7)


@pytest.mark.parametrize("name", [*RIDGE, "conucb"])
@pytest.mark.parametrize("ridge", [1e-30, 1e30])
@pytest.mark.parametrize("size", [1e-200, 1e-15, 1e30])
def test_nothing_overflows_within_the_limits(name, ridge, size):
    rng = np.random.default_rng(0)
    settings = {"term_ridge" if name == "conucb" else "ridge": ridge, "width": 1e30}
    terms = rng.uniform(-size, size, (5, 3))
    learner = cb.Learner(cb.policy(name, **settings), dim=3, terms=terms)
    for _ in range(9):
        rows = rng.uniform(-1, 1, (4, 3))
        while (question := learner.ask(rows * size)) is not None:
            learner.answer(question, True)
        assert np.isfinite(learner.scores(rows * 1e30)).all()
        learner.observe(rows[learner.recommend(rows * size)[0]] * size, 1e100)


@pytest.mark.parametrize("name", ["linucb", "lints", "conucb"])
@pytest.mark.parametrize("k", [1, 2, 10, 499, 500])
def test_slates_among_near_ties(name, k):
    rng = np.random.default_rng(k)
    learner = cb.Learner(name, dim=9)
    learner.observe(rng.normal(size=(12, 9)), rng.normal(size=12))
    for _ in range(10):
        gaps = 10 ** rng.uniform(-16, -1, size=(500, 1))
        rows = rng.normal(size=(4, 9))[rng.integers(4, size=500)] + gaps * rng.normal(size=(500, 9))
        scores = learner.scores(rows)
        slate = learner.recommend(rows, k=k)
        assert len(set(slate)) == k
        np.testing.assert_allclose(scores[slate], np.sort(scores)[::-1][:k], rtol=1.01e-12)


@pytest.mark.parametrize("name", ["linucb", "conucb"])
@pytest.mark.parametrize(("size", "ridge"), [(1e-160, 0.5), (1e-145, 1e30), (1e-161, 1e-30)])
def test_squares_that_underflow_change_no_choice(name, size, ridge):
    rng = np.random.default_rng(0)
    policy = cb.policy(name, **{"term_ridge" if name == "conucb" else "ridge": ridge})
    for _ in range(100):
        rows = size * (1 + 1e-3 * rng.normal(size=(9, 3)))
        learner = cb.Learner(policy, dim=3)
        scores = learner.scores(rows)
        assert scores[learner.recommend(rows)[0]] >= scores.max() * (1 - 1e-12)


@pytest.mark.parametrize(("gap", "winners"), [(1e-13, {0, 1}), (1e-11, {1})])
def test_scores_within_a_trillionth_are_tied(gap, winners):
    learner = cb.Learner("linucb", dim=1)
    assert {learner.recommend([[1e6], [1e6 * (1 + gap)]])[0] for _ in range(40)} == winners


@pytest.mark.parametrize("size", [1.0, 1e-170])
@pytest.mark.parametrize("policy", ["linucb", "lints"])
def test_rounding_alone_may_decide_a_choice_at_any_size_of_the_estimate(policy, size):
    # Each row sums to nearly zero, so its score depends on the order of the additions.
    rng = np.random.default_rng(0)
    prior = cb.Prior(np.full(50, size), np.eye(50))
    learner = cb.Learner(cb.policy(policy, prior=prior, width=0), dim=50)
    for _ in range(100):
        rows = rng.normal(size=(20, 50))
        rows -= rows.mean(axis=1, keepdims=True)
        scores = learner.scores(rows)
        assert scores[learner.recommend(rows)[0]] == scores.max()
