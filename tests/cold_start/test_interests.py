"""What a user's likes have in common gets its share of the page, however few others like it."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import conbandit as cb
from conbandit.fitting.bestsellers import giving_way

GENRES = {"Pop": range(60), "Metal": range(60, 90), "Jazz": range(90, 110)}
JAZZ, METAL = [108, 109], [60, 61]


@pytest.fixture(scope="module")
def model():
    """Everyone likes much pop, and the rest is sprinkled, so the scores favour pop for anyone."""
    random = np.random.default_rng(0)
    weights = np.repeat([20, 1.5, 0.6], [60, 30, 20]) / (1 + np.arange(110) % 10)
    rows = [
        (user, item)
        for user in range(400)
        for item in random.choice(110, 15, replace=False, p=weights / weights.sum())
    ]
    items = [(item, f"{genre}|Music") for genre, own in GENRES.items() for item in own]
    return cb.fit(
        pd.DataFrame(rows, columns=["user", "item"]),
        items=pd.DataFrame(items, columns=["item", "terms"]),
    )


def genres(offer):
    return Counter(name for item in offer.items for name in GENRES if int(item) in GENRES[name])


def liking(model, items, **options):
    rec = cb.Recommender(model, **options)
    rec.observe("u", items, [1] * len(items))
    return rec


def test_likes_of_one_rare_kind_fill_the_page_with_it(model):
    offer = liking(model, JAZZ).recommend("u", k=10)
    assert genres(offer) == {"Jazz": 10}
    assert offer.scores == sorted(offer.scores, reverse=True)
    assert set(offer.reasons) <= {None, "108", "109"}


def test_two_interests_share_the_page_by_their_likes(model):
    even = genres(liking(model, [*JAZZ, 107, *METAL, 62]).recommend("u", k=10))
    assert min(even["Jazz"], even["Metal"]) >= 4
    uneven = genres(liking(model, [*JAZZ, *range(60, 66)]).recommend("u", k=10))
    assert uneven["Metal"] > uneven["Jazz"] >= 1


def test_an_ordinary_mix_of_likes_keeps_the_bestsellers(model):
    assert genres(liking(model, [0, 1, 2, 3, 60]).recommend("u", k=10)) == {"Pop": 10}


def test_a_yes_leaves_room_for_what_the_likes_show(model):
    rec = liking(model, JAZZ)
    rec.tell("u", "Metal", True)
    assert genres(rec.recommend("u", k=10)) == {"Metal": 6, "Jazz": 4}


def test_a_no_overrules_the_likes(model):
    rec = liking(model, JAZZ)
    rec.tell("u", "Jazz", False)
    assert "Jazz" not in genres(rec.recommend("u", k=10))


def test_an_interest_fades_as_its_items_are_passed_over(model):
    rec = liking(model, JAZZ)
    rec.close(rec.recommend("u", k=10).id)
    assert 1 <= genres(rec.recommend("u", k=10))["Jazz"] <= 3


def test_other_items_follow_once_an_interest_has_run_out(model):
    offer = liking(model, JAZZ).recommend("u", k=10, exclude=range(90, 105))
    assert (len(set(offer.items)), genres(offer)["Jazz"]) == (10, 3)


def test_a_disliked_item_takes_no_slot_where_items_repeat(model):
    rec = liking(model, range(100, 105), repeat_items=True)
    rec.observe("u", [105, 106], [0, 0])
    offer = rec.recommend("u", k=5, candidates=[105, 106, 107, *range(10)])
    assert {"105", "106", "107"} & set(offer.items) == {"107"}


def test_exploration_leaves_the_page_beneath_it_as_it_was(model):
    random = np.random.default_rng(0)
    for _ in range(300):
        liked = random.choice(110, 4, replace=False)
        plain, exploring = (liking(model, liked, explore=share) for share in (0, 1e-12))
        assert plain.recommend("u", k=10).items == exploring.recommend("u", k=10).items


def test_exploration_draws_from_a_ranking_without_repeats(model):
    for seed in range(20):
        offer = liking(model, JAZZ, explore=0.5, seed=seed).recommend("u", k=10)
        assert len(set(offer.items)) == 10


@pytest.mark.parametrize(
    ("found", "share"),
    [
        ([70, 98, 100, 100, 100, 100, 99.5, 99, 98, 97], 0.5),
        ([90, 103, 103, 102, 101, 100, 97, 95, 90, 85], 0),
        ([99, 101, 102, 101, 100, 100, 99.5, 97, 92, 85], -1),
        ([100, 100.2, 100, 100, 100, 100, 100, 100, 100, 100], 0),
        ([0] * 10, 0),
    ],
)
def test_bestsellers_give_way_only_while_the_lead_over_popularity_is_clear(found, share):
    assert giving_way(np.array(found, float)) == share


@pytest.mark.parametrize(
    ("name", "liked", "shares"),
    [
        ("ml-latest-small", ["Good, the Bad", "Once Upon a Time in the West"], {"Western": 9}),
        ("ml-latest-small", ["Bowling for Columbine", "Super Size Me"], {"Documentary": 9}),
        ("hetrec2011-lastfm-2k", ["Johnny Cash", "Willie Nelson"], {"country": 8}),
        (
            "hetrec2011-lastfm-2k",
            ["Slayer", "Megadeth", "Miles Davis", "John Coltrane"],
            {"metal": 4, "jazz": 4},
        ),
    ],
)
def test_real_tastes_are_heard(real_data, name, liked, shares):
    model = cb.fit(real_data(name))
    titles = dict(zip(model.catalog.titles, model.catalog.item_ids, strict=True))
    ids = [titles[min(t for t in titles if t.startswith(start))] for start in liked]
    offer = liking(model, ids).recommend("u", k=10)
    counts = Counter(term for item in offer.items for term in model.item(item).terms)
    assert all(counts[term] >= least for term, least in shares.items()), counts
