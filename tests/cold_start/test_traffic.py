"""Learning from the histories in a store."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import conbandit as cb
from cold_start.towns import genre_of, town
from cold_start.visits import browse, crowd, share_of, wishes
from conbandit.fitting.exposure import CLOSED, LIKED, STEP, TARGETED
from conbandit.fitting.traffic import CHOSEN, NOT_CHOSEN, read_traffic

NEW = {"good": "War", "poor": "War", "other": "Horror"}


@pytest.fixture(scope="module")
def busy(tables):
    """A shop that started from its catalogue, after 160 visitors."""
    rec = cb.Recommender(cb.fit(items=tables[1]))
    crowd(rec, "v", wishes(160, 120))
    return rec


def test_a_shop_gets_better_with_its_traffic(tables, busy):
    model = cb.fit(items=tables[1], traffic=busy.store)
    later = wishes(100, 120, seed=1)
    before, after = (crowd(cb.Recommender(one), "w", later, 2) for one in (busy.model, model))
    assert after > 1.3 * before
    shares = [share_of(model, item) for item in range(120)]
    assert np.corrcoef(shares, later.mean(axis=0))[0, 1] > 0.5
    assert "Learnt from traffic until 20" in model.report


def test_expected_is_the_chance_that_a_shown_item_is_liked(busy):
    rec, chances, hits = cb.Recommender(cb.fit(busy.model, traffic=busy.store)), 0, 0
    for user, row in enumerate(wishes(200, 120, seed=2)):
        for _ in range(2):
            offer = rec.recommend(user, k=10)
            liked = [item for item in offer.items if row[int(item)]]
            chances, hits = chances + sum(offer.expected), hits + len(liked)
            for item in liked:
                rec.reward(offer.id, item, 1)
            rec.close(offer.id)
    assert chances == pytest.approx(hits, rel=0.25)


def test_an_item_that_was_never_shown_is_not_one_that_nobody_likes(tables):
    rec = cb.Recommender(cb.fit(items=tables[1]))
    for user in range(100):
        # Item 0 is shown to all and liked by none, 4 to few who all like it, and 8 to nobody.
        shown = [0, *range(20, 29), *([4] if user < 6 else [])]
        likes = {"4", str(20 + user % 9), str(20 + user % 7)}
        browse(rec, user, likes.__contains__, pages=1, k=11, candidates=shown)
    model = cb.fit(items=tables[1], traffic=rec.store)
    assert share_of(model, 4) > 1.5 * share_of(model, 20)
    assert share_of(model, 8) > 4 * share_of(model, 0)


@pytest.mark.parametrize(("visitors", "is_tried"), [(12, True), (100, False)])
def test_a_new_shop_tries_an_item_until_many_have_seen_it(tables, visitors, is_tried):
    rec = cb.Recommender(cb.fit(items=tables[1]))
    for user in range(visitors):
        likes = {"4"} if user < 8 else {"20"}
        browse(rec, user, likes.__contains__, pages=1, candidates=[4, *range(20, 29)])
    model = cb.fit(items=tables[1], traffic=rec.store)
    doubts = dict(zip(model.catalog.item_ids, model._native.tastes()["doubts"], strict=True))
    assert (doubts["4"] > 0) == is_tried
    assert doubts["8"] == pytest.approx(model._native.tastes()["new_doubt"])


def test_the_order_of_users_does_not_matter(tables, busy):
    class Backwards(cb.stores.MemoryStore):
        def users(self):
            return reversed(list(busy.store.users()))

        def read(self, user, *, history=False):
            return busy.store.read(user, history=history)

        def read_many(self, users, *, history=False):
            return busy.store.read_many(users, history=history)

    first, second = (cb.fit(items=tables[1], traffic=one) for one in (busy.store, Backwards()))
    assert first.id == second.id


def test_what_counts_as_shown_and_as_liked(model):
    rec = cb.Recommender(model)
    offer = rec.recommend("ada", k=5, candidates=range(5))
    liked, corrected, ignored, *unseen = offer.items
    rec.reward(offer.id, liked, 1)
    rec.reward(offer.id, corrected, 1)
    rec.reward(offer.id, corrected, 0)
    rec.close(offer.id, shown=3)
    rec.recommend("ada", k=1, candidates=[9])
    rec.observe("ada", [10, 11], [1, 0])
    traffic = read_traffic(rec.store, model.catalog.item_ids, False, more_items=False)
    codes = dict(zip(traffic.item_ids, traffic.codes.toarray()[0], strict=True))
    assert [codes[item] - STEP for item in (liked, corrected, ignored)] == [LIKED, 0, CLOSED]
    assert [codes[item] for item in unseen] == [0, 0]
    assert codes["9"] % STEP == TARGETED
    assert (codes["10"], codes["11"]) == (CHOSEN, NOT_CHOSEN)


def test_imported_histories_teach_what_the_ratings_do(tables, model):
    likes, items = tables
    rec = cb.Recommender(model)
    rec.import_history(likes)
    for source in (None, likes):  # Those who are in both count once.
        again = cb.fit(source, items=items, traffic=rec.store, dim=8)
        np.testing.assert_allclose(
            again.catalog.item_vectors[:, 0], model.catalog.item_vectors[:, 0], atol=0.002
        )


def with_new_items(way, tables):
    if way == "with_items":
        model = cb.fit(tables[0], items=tables[1])
        return model.with_items(item_ids=list(NEW), item_terms=[[term] for term in NEW.values()])
    new = pd.DataFrame({"item": list(NEW), "terms": list(NEW.values())})
    return cb.fit(tables[0], items=pd.concat([tables[1].astype({"item": str}), new]))


def test_fit_and_with_items_place_a_new_item_alike(tables):
    whole = with_new_items("fit", tables)
    twin = whole.with_items(item_ids=["twin"], item_terms=[["War"]], titles=["good"])
    np.testing.assert_allclose(twin.item("twin").vector, whole.item("good").vector, atol=1e-4)
    doubts = dict(zip(twin.catalog.item_ids, twin._native.tastes()["doubts"], strict=True))
    assert doubts["twin"] == doubts["good"] > doubts["0"] == 0


def test_a_stranger_gets_the_bestsellers_and_no_trial(tables):
    rec = cb.Recommender(with_new_items("with_items", tables))
    assert not NEW.keys() & {i for user in range(300) for i in rec.recommend(user, k=10).items}


def test_a_lucky_draw_wins_a_new_item_the_last_slot_and_not_the_first(tables):
    rec = cb.Recommender(with_new_items("with_items", tables))
    places = set()
    for user in range(100):
        rec.observe(user, [3], [1])
        offer = rec.recommend(user, k=10)
        assert offer.scores == sorted(offer.scores, reverse=True)
        places |= {offer.items.index(item) for item in NEW if item in offer.items}
    assert places == {9}


@pytest.mark.parametrize("way", ["fit", "with_items"])
def test_a_new_item_is_tried_on_its_likely_fans_and_then_rises_or_sinks(way, tables):
    rec = cb.Recommender(with_new_items(way, tables))
    wanted = wishes(120, 120)

    def visit(name):
        slots = pd.DataFrame(0, index=list(NEW), columns=range(4))
        for user, row in enumerate(wanted):

            def likes(item, user=user, row=row):
                return (item, user % 4) == ("good", 3) if item in NEW else row[int(item)]

            rec.observe(f"{name}{user}", [user % 4 + 4], [1])
            for item in set(browse(rec, f"{name}{user}", likes, 2)) & NEW.keys():
                slots.loc[item, user % 4] += 1
        return slots

    before = visit("v")
    to_fans = before.loc["good", 3] + before.loc["poor", 3] + before.loc["other", 1]
    assert to_fans > max(10, 0.5 * before.sum(axis=None))  # They are a quarter of the users.
    rec.use(cb.fit(rec.model, traffic=rec.store))
    after = visit("w")
    assert after.loc["good", 3] >= max(27, before.loc["good", 3])
    assert after.loc["poor"].sum() < 0.5 * before.loc["poor"].sum()


class TestFromAModel:
    def test_it_keeps_what_its_ratings_taught(self, model):
        again = cb.fit(model, traffic=cb.Recommender(model).store)
        offers = []
        for rec in map(cb.Recommender, (model, again)):
            rec.observe("ada", [1, 6], [1, 1])
            rec.tell("ada", "War", True)
            offers.append(rec.recommend("ada", k=20))
        assert offers[0].items == offers[1].items
        assert offers[0].scores == pytest.approx(offers[1].scores, rel=1e-4)

    def test_the_same_traffic_never_counts_twice(self, model, busy):
        once = cb.fit(model, traffic=busy.store)
        twice = cb.fit(items=once, traffic=busy.store)
        assert abs(once.catalog.item_vectors - model.catalog.item_vectors).max() > 0.01
        np.testing.assert_allclose(twice.catalog.item_vectors, once.catalog.item_vectors, atol=1e-4)
        links = [one._native.tastes()["link_weights"] for one in (once, twice)]
        np.testing.assert_allclose(*links, atol=1e-4)

    def test_much_traffic_takes_over_from_few_ratings(self, tables, busy):
        small = cb.fit(town(users=4)[0], items=tables[1])
        model = cb.fit(small, traffic=busy.store)
        assert "chosen on" in model.report
        later = wishes(60, 120, seed=1)
        before, after = (crowd(cb.Recommender(one), "w", later, 2) for one in (small, model))
        assert after > 1.1 * before

    def test_its_catalogue_is_the_present_one(self, tables, model, busy):
        changed = model.without_items([0]).with_fields({1: {"stock": 3}})
        changed = changed.with_items(item_ids=[500], item_terms=[["Musical"]], titles=["Sing"])
        for source in (None, tables[0]):
            again = cb.fit(source, items=changed, traffic=busy.store)
            assert again.catalog.item_ids == changed.catalog.item_ids
            assert again.item(1).fields == {"stock": 3}
            assert (again.title(500), again.item(500).terms) == ("Sing", ["Musical"])
            assert "left out, as the catalogue lacks them: 1, such as '0'" in again.report

    def test_a_released_model_can_be_fitted_again(self):
        model = cb.Model.load(Path(__file__).parents[1] / "fixtures" / "model-v1.cbm")
        rec, best = cb.Recommender(model), model.catalog.item_ids[-1]
        for user in range(200):
            browse(rec, user, lambda item: item == best, pages=1, k=100)
        again = cb.fit(model, traffic=rec.store)
        assert again.catalog.item_ids == model.catalog.item_ids
        assert cb.Recommender(again).recommend("new", k=1).items == [best]

    @pytest.mark.parametrize(
        ("options", "message"),
        [({}, "give --traffic"), ({"dim": 4}, "brings its own catalogue.*--dim")],
    )
    def test_what_cannot_apply_is_refused(self, model, options, message):
        with pytest.raises(ValueError, match=message):
            cb.fit(model, **options)


def test_answers_and_picks_are_learnt(tables, model):
    rec = cb.Recommender(model)
    for user in range(220):
        rec.answer(rec.ask(user, term="War").id, user % 10 > 0)
        rec.pick(rec.screen(user, kind="terms").id, [])
    again = cb.fit(model, traffic=rec.store)
    assert "Stated answers: 220, of which 90% yes" in again.report
    horror = model.catalog.term_names.index("Horror")
    assert again.answer_offsets[horror] < 0.2 * model.answer_offsets[horror]


def test_without_an_item_table_the_traffic_adds_its_items(tables, model):
    rec = cb.Recommender(model.with_items(item_ids=["new"], item_terms=[["War"]]))
    rec.observe("ada", ["new", 3], [1, 1])
    assert "new" in cb.fit(tables[0], traffic=rec.store).catalog.item_ids


def test_the_wrong_store_is_refused(tables, busy, tmp_path):
    with pytest.raises(ValueError, match="there is no store at"):
        cb.fit(items=tables[1], traffic=f"sqlite:///{tmp_path}/typo.db")
    assert not list(tmp_path.iterdir())
    others = pd.DataFrame({"item": ["a", "b"], "terms": ["x", "y"]})
    with pytest.raises(ValueError, match="none of the items in the traffic"):
        cb.fit(items=others, traffic=busy.store)


@pytest.mark.parametrize("event", ["{", "[]", json.dumps({"time": 1, "kind": "reward"})])
def test_a_damaged_event_names_its_user(tables, event):
    store = cb.stores.MemoryStore()
    store.commit("ada", lambda _: cb.stores.Commit(b"state", [event]))
    with pytest.raises(cb.FormatError, match="user 'ada'"):
        cb.fit(items=tables[1], traffic=store)


class TestAttributes:
    @pytest.fixture
    def people(self):
        random = np.random.default_rng(0)
        return pd.DataFrame(
            {
                "user": range(200),
                "country": [("DE", "FR")[user % 2] for user in range(200)],
                "age": [20 + 30 * (user // 2 % 2) + random.integers(20) for user in range(200)],
                "sign": random.integers(12, size=200),
            }
        )

    @staticmethod
    def first_genres(model, **attributes):
        offer = cb.Recommender(model).recommend("new", k=5, attributes=attributes)
        return {genre_of(item) for item in offer.items}

    def test_they_set_where_a_new_user_starts(self, people):
        likes, items = town(users=200)
        model = cb.fit(likes, items=items, users=people)
        assert "no more of taste: sign" in model.report
        for one in (model, cb.fit(model, traffic=cb.Recommender(model).store)):
            assert self.first_genres(one, country="FR", age=25.5) == {"Horror"}
            assert self.first_genres(one, country="DE", age=90) == {"Romance"}
            assert len(self.first_genres(one, country="Atlantis")) > 1

    def test_a_spreadsheet_s_true_is_python_s(self):
        likes, items = town(users=200)
        people = pd.DataFrame({"user": range(200), "fan": ["FALSE", "TRUE", "FALSE", "FALSE"] * 50})
        assert self.first_genres(cb.fit(likes, items=items, users=people), fan=True) == {"Horror"}

    def test_meaningless_ones_change_nothing(self, people):
        likes, items = town(users=200)
        offers = [
            cb.Recommender(cb.fit(likes, items=items, users=users)).recommend(
                "new", k=10, attributes={"sign": 3}
            )
            for users in (None, people[["user", "sign"]])
        ]
        assert offers[0].scores == offers[1].scores

    def test_they_are_learnt_from_traffic(self, tables):
        rec = cb.Recommender(cb.fit(items=tables[1]))
        for user, row in enumerate(wishes(200, 120)):
            attributes = {"app": f"app {user % 4}"}
            browse(rec, user, lambda item, row=row: row[int(item)], attributes=attributes)
        model = cb.fit(rec.model, traffic=rec.store)
        assert self.first_genres(model, app="app 3") == {"War"}

    @pytest.mark.parametrize(
        ("columns", "message"),
        [
            ({"who": [1], "age": [2]}, "no column of users' ids"),
            ({"user": [1]}, "no column of attributes"),
            ({"user": [1, 1], "age": [2, 3]}, "user '1' two values of 'age'"),
            ({"user": ["x"], "age": [2]}, "none of the users that have attributes"),
        ],
    )
    def test_a_bad_table_is_refused(self, tables, columns, message):
        with pytest.raises(ValueError, match=message):
            cb.fit(tables[0], users=pd.DataFrame(columns))
