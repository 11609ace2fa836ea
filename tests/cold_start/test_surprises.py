"""Tastes that are learnt from pages, of which each visitor saw only a few."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import conbandit as cb
from cold_start.visits import browse
from conbandit.fitting.exposure import CLOSED, LIKED, STEP, Exposure
from conbandit.fitting.trials import showing_trials

ITEMS = np.arange(80)
CATALOGUE = pd.DataFrame({"item": ITEMS, "terms": "film"})
KINDS = np.where(ITEMS % 2 == 0, 1, -1)
SHELVES = np.where(ITEMS < 40, 1, -1)


def shop(chances, shelves=False, pages=3, raters=0):
    """Fit on random pages. With `shelves`, each visitor sees only one half of the catalogue."""
    rec, random = cb.Recommender(cb.fit(items=CATALOGUE)), np.random.default_rng(0)
    for user in range(300):
        wanted = random.random(len(ITEMS)) < chances(user, random)
        reach = ITEMS[random.choice([1, -1]) == SHELVES] if shelves else ITEMS
        for page in random.choice(reach, (pages, 30 // pages), replace=False):
            browse(
                rec,
                user,
                lambda item, w=wanted: w[int(item)],
                1,
                len(page),
                candidates=page.tolist(),
            )
        if user < raters:
            rec.observe(f"r{user}", ITEMS[wanted].tolist(), [1] * wanted.sum())
    return cb.fit(items=CATALOGUE, traffic=rec.store)


def two_tastes(user, _):
    return np.where(user % 2 == ITEMS % 2, 0.4, 0.05)


def lifts(model, liked=(), ignored=()):
    """Return each item's score over its popularity, and 1 for the items that the user has met."""
    rec = cb.Recommender(model)
    rec.observe("ada", list(liked), [1] * len(liked))
    for page in np.reshape(ignored, (-1, 10)):
        rec.close(rec.recommend("ada", k=10, candidates=page.tolist()).id)
    offer, found = rec.recommend("ada", k=80 - len(liked) - len(ignored)), np.ones(len(ITEMS))
    for item, score in zip(offer.items, offer.scores, strict=True):
        found[int(item)] = score / model.item(item).vector[0]
    return found


@pytest.mark.parametrize("raters", [0, 20])
def test_items_that_were_only_shown_together_share_no_audience(raters):
    model = shop(two_tastes, shelves=True, raters=raters)
    vectors = np.array([model.item(item).vector for item in ITEMS])
    audiences = vectors[:, 1 + model._native.tastes()["content_dim"] :]
    by_kind, *others = np.linalg.norm([KINDS, SHELVES, np.ones(80)] @ audiences, axis=1)
    assert max(others) < 0.3 * by_kind


def test_likes_and_ignored_pages_both_tell_tastes_apart():
    model, others = shop(two_tastes), ITEMS >= 40
    after_likes, after_pages = lifts(model, liked=[0, 2, 4]), lifts(model, ignored=range(0, 40, 2))
    assert np.corrcoef(after_likes[others], KINDS[others])[0, 1] > 0.8
    assert np.corrcoef(after_pages[others], KINDS[others])[0, 1] < -0.8


def test_visits_of_one_page_teach_tastes_and_the_report_says_that_they_test_none():
    model = shop(two_tastes, pages=1)
    assert set(KINDS[np.argsort(-lifts(model, liked=[0, 2, 4]))[:10]]) == {1}
    assert "their weights: not tested" in model.report


def test_traffic_without_tastes_hardly_moves_a_user():
    moved = [
        lifts(shop(chances), liked=[0, 2, 4])[5:].std() for chances in (two_tastes, lambda *_: 0.2)
    ]
    assert moved[1] < 0.25 * moved[0]


@pytest.fixture(scope="module")
def uneven():
    """Visitors differ only in how much they like, and early items are the more popular."""
    return shop(lambda _, random: random.gamma(0.7) * 5 / (ITEMS + 10))


def test_someone_who_ignores_everything_still_gets_the_more_popular_items(uneven):
    assert lifts(uneven, ignored=ITEMS[20:])[:20].min() > 0.5


def test_ignored_pages_lower_the_chance_of_a_like(uneven):
    rec = cb.Recommender(uneven)
    browse(rec, "bored", lambda _: False, pages=2, candidates=range(10, 30))
    bored, new = (rec.recommend(user, k=5, candidates=range(5)) for user in ("bored", "new"))
    assert sum(bored.expected) < 0.6 * sum(new.expected)


def trials_of(codes):
    shown = csr_array(np.array([codes], np.int32))
    exposure = Exposure(chosen=csr_array(shown.shape, dtype=bool), reach=np.zeros(0), shown=shown)
    popularity = SimpleNamespace(shares=np.full(len(codes), 0.1), high=0.1)
    return showing_trials(exposure, np.arange(1), popularity)


def test_a_page_is_predicted_from_the_likes_and_the_closed_offers_before_it():
    pages = [STEP + CLOSED] * 4 + [STEP + LIKED], [2 * STEP] * 5, [3 * STEP + LIKED] * 5
    trials = trials_of(np.concatenate(pages))
    np.testing.assert_array_equal(trials.shown.toarray(), np.repeat(np.eye(3), 5, axis=1))
    assert np.diff(trials.hidden.indptr).tolist() == [1, 0, 5]
    history = [-40 / 104] * 4 + [1] + [0] * 10
    np.testing.assert_allclose(trials.history.toarray(), [[0] * 15, history, history], rtol=1e-6)


def test_single_offers_are_joined_into_pages_and_a_long_history_gives_few_of_them():
    sizes = np.diff(trials_of(STEP * np.arange(1, 10_001) + CLOSED).shown.indptr)
    assert set(sizes) == {5}
    assert 10 < len(sizes) < 100
