"""An update reuses the work of the last width, which must never change what is learnt."""

import numpy as np
import pytest

import conbandit as cb

DIM = 13
ROWS = np.random.default_rng(0).normal(size=(12, DIM))


def taught(policy, rows):
    learner = cb.Learner(policy, dim=DIM)
    learner.observe(rows, rows[:, 0])
    return learner


def same_row(learner, row):
    learner.scores(row[None])


def row_changed_in_place(learner, row):
    row[-1] += 1
    learner.scores(row[None])
    row[-1] = ROWS[-1, -1]


def another_learner(learner, row):
    taught(learner.policy, ROWS[5:10]).scores(row[None])


def a_restored_learner(learner, row):
    stored = taught(learner.policy, ROWS[5:10]).to_bytes()
    cb.Learner.from_bytes(stored).scores(row[None])


def another_dimension(learner, row):
    cb.Learner(learner.policy, dim=3).scores(row[None, :3])


@pytest.mark.parametrize("policy", ["linucb", "conucb", cb.policy("linucb", forgetting=0.1)])
@pytest.mark.parametrize(
    "look", [same_row, row_changed_in_place, another_learner, a_restored_learner, another_dimension]
)
def test_a_look_before_an_update_changes_nothing(policy, look):
    row = ROWS[-1].copy()
    states = []
    for looks in (False, True):
        learner = cb.Learner.from_bytes(taught(policy, ROWS[:5]).to_bytes())
        if looks:
            look(learner, row)
        learner.observe([row, row], [1.0, 0.5])
        states.append(learner.to_bytes())
    assert states[0] == states[1]


def test_a_width_from_before_another_update_is_not_reused():
    plain = taught("linucb", ROWS[:7])
    looking = taught("linucb", ROWS[:5])
    looking.scores(ROWS[6:7])
    looking.observe(ROWS[5:7], ROWS[5:7, 0])
    assert looking.to_bytes() == plain.to_bytes()


def test_users_who_share_a_prior_do_not_share_a_width():
    means = []
    for looks in (False, True):
        rec = cb.Recommender(cb.Model(cb.Catalog(ROWS)), policy="linucb")
        rec.observe("a", [0, 1], [1.0, 0.0])
        rec.observe("b", [2, 3], [1.0, 0.0])
        if looks:
            rec.recommend("b", candidates=[4])
        rec.observe("a", [4], [1.0])
        means.append(rec.profile("a").mean)
    np.testing.assert_array_equal(*means)
