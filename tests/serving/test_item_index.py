"""The index only saves work: a search gives what a scan of every item gives."""

import numpy as np
import pandas as pd
import pytest

import conbandit as cb
from cold_start.towns import town

COUNT, DIM = 6000, 12


def catalogue(kind, random):
    rows = random.normal(size=(COUNT, DIM))
    centres = random.normal(size=(30, DIM))[random.integers(30, size=COUNT)]
    return {
        "unstructured": rows,
        "skewed": rows / np.sqrt(random.permutation(COUNT) + 1)[:, None],
        "clustered": centres + 0.1 * rows,
        "near ties": centres * (1 + 1e-12 * random.integers(5, size=(COUNT, 1))),
        "all on one side": np.abs(centres) + 0.01 * rows + 1,
        "tiny and huge": rows * 10.0 ** random.integers(-8, 8, size=(COUNT, 1)),
    }[kind]


def assert_as_a_scan(model, history, policy, k, **options):
    """Named candidates are scanned, each of them."""
    offers = []
    for named in {}, {"candidates": model.catalog.item_ids}:
        rec = cb.Recommender(model, policy=policy)
        history(rec)
        offers.append(rec.recommend("ann", k=k, **options, **named))
    found, scanned = offers
    assert len(found.items) == len(set(found.items)) == len(scanned.items) > 0
    assert found.scores == pytest.approx(scanned.scores, rel=1e-11, abs=0)
    return found, scanned


@pytest.mark.parametrize(
    "kind",
    ["unstructured", "skewed", "clustered", "near ties", "all on one side", "tiny and huge"],
)
@pytest.mark.parametrize("policy", ["linucb", "lints", "conucb"])
def test_a_search_equals_a_scan(kind, policy):
    random = np.random.default_rng(0)
    items = catalogue(kind, random)
    fields = {"depot": random.integers(100, size=COUNT)}
    model = cb.Model(cb.Catalog(items, np.eye(DIM)), fields=fields)

    def history(rec):
        # On one side, dislikes make every score negative.
        rec.observe("ann", range(100, 140), -np.linspace(1, 5, 40))

    found, scanned = assert_as_a_scan(model, history, policy, 10)
    assert found.items == scanned.items
    assert kind != "all on one side" or found.scores[0] < 0
    assert_as_a_scan(model, lambda rec: None, policy, 1)
    assert_as_a_scan(model, history, policy, 300, exclude=found.items)
    assert_as_a_scan(model, history, policy, 10, where={"depot": 3})
    assert_as_a_scan(model, history, policy, 10, where={"depot": {"min": 50}})

    changed = model.without_items(found.items[:3])
    for added in items[found.items] * 1.01, items[:50] * -40, items[:1] * 1e5, items[:1000] * 0.9:
        changed = changed.with_items(added)
        best, _ = assert_as_a_scan(changed, history, policy, 10)
        assert not set(best.items) & set(found.items[:3])


@pytest.mark.parametrize("has_new_items", [False, True])
@pytest.mark.parametrize("policy", ["exact-evoi", cb.policy("exact-evoi", choice="thompson")])
def test_a_fitted_models_page_is_the_top_of_the_ranking_of_all(policy, has_new_items, monkeypatch):
    """A search for as many items as there are can rule out none."""
    # Interests take a share of a page, so they would differ between the two.
    monkeypatch.setattr("conbandit.fitting.learning._Fit._term_shares", lambda *_: np.zeros(0))
    likes, items = town(users=200, items=1500, likes=30)
    new = set(items["item"]) - set(likes["item"])
    if not has_new_items:
        likes = pd.concat([likes, pd.DataFrame({"user": 200, "item": sorted(new)})])
    model = cb.fit(likes, items=items, dim=8)
    for user in range(6):
        pages = []
        for k in 10, 1500:
            rec = cb.Recommender(model, policy=policy)
            liked = likes["item"][likes["user"] == user][: 4 * user]
            rec.observe(user, liked, np.arange(len(liked)) % 5 > 0)
            rec.tell(user, "War", False)
            pages.append(rec.recommend(user, k=k, where={"terms": "Long"}).items[:10])
        # The last slot may go to a trial, which the ranking of all has in its own place.
        slots = 9 if has_new_items and int(pages[0][9]) in new else 10
        assert pages[0][:slots] == pages[1][:slots]
