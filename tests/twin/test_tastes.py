"""The taste model's serving arithmetic, against the formulas of docs/formats/model.md."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import xlogy

import conbandit as cb
from conbandit.serving.tastes import Tastes

ITEMS, TERMS, DIM, CONTENT, LINKS = 400, 9, 7, 2, 12
LEAST, HIGH, SMOOTHING, NOISE = 0.004, 0.4, 0.01, 0.25
GIVING_WAY = 0.5
CALIBRATION = -0.3, 0.8, 0.5, 0.1, 0.2, -0.4


class Twin:
    """A made-up model, with dense matrices and no pruning."""

    def __init__(self, seed, **changes):
        random = np.random.default_rng(seed)
        share = LEAST + 0.5 * random.random((ITEMS, 1)) ** 4
        content = share * random.uniform(-1, 1, (ITEMS, CONTENT))
        audience = share**0.5 * random.normal(0, 0.3, (ITEMS, DIM - 1 - CONTENT))
        self.vectors = np.hstack([share, content, audience])
        self.evidence = np.hstack(
            [share / share, content / share, audience / (share + SMOOTHING) ** 0.5]
        )
        self.gains, self.plain_gains = random.uniform(0, 1, (2, 2, DIM)) - 0.8 * np.eye(DIM)[0]
        self.terms = random.normal(0, 0.3, (TERMS, DIM))
        self.carries = random.random((ITEMS, TERMS)) < np.linspace(0.03, 0.3, TERMS)
        self.offsets, self.noises = random.uniform(0.2, 0.8, (2, TERMS))
        root = random.normal(0, 0.2, (DIM, DIM))
        self.prior = root @ root.T
        targets = np.sort(np.argsort(random.random((ITEMS, ITEMS)))[:, :LINKS])
        weights = random.normal(0.2, 0.3, (ITEMS, LINKS, 2)).astype("f4")
        self.links = np.zeros((ITEMS, ITEMS, 2))
        self.links[np.arange(ITEMS)[:, None], targets] = weights
        self.model = cb.Model(
            cb.Catalog(
                self.vectors,
                self.terms,
                item_terms=[np.flatnonzero(row).tolist() for row in self.carries],
                term_names=[f"t{t}" for t in range(TERMS)],
            ),
            prior=cb.Prior(np.eye(DIM)[0], self.prior),
            reward_noise=NOISE,
            width=0.5 * NOISE,
            answer_offsets=self.offsets,
            answer_noises=self.noises,
            fitted=True,
            _tastes=replace(
                Tastes(
                    content_dim=CONTENT,
                    least_popularity=LEAST,
                    high_popularity=HIGH,
                    smoothing=SMOOTHING,
                    gains=self.gains,
                    plain_gains=self.plain_gains,
                    giving_way=GIVING_WAY,
                    calibration=CALIBRATION,
                    link_starts=np.arange(ITEMS + 1) * LINKS,
                    link_targets=targets.ravel(),
                    link_weights=weights.reshape(-1, 2),
                ),
                **changes,
            ),
        )

    def believe(self, ratings=(), answers=(), ignored=(), forgetting=0):
        """`ratings` maps items to values, oldest first, and `answers` terms to yes or no."""
        ratings, answers = dict(ratings), dict(answers)
        rated, values = np.array(list(ratings), int), np.array(list(ratings.values()), float)
        kept = (1 - forgetting) ** np.arange(len(rated))[::-1]
        like, dislike = kept * (2 * values - 1).clip(0), kept * (1 - 2 * values).clip(0)
        self.likes = like.sum()
        self.is_known = bool(like.any() or dislike.any() or answers or len(ignored))
        ignored = np.array(ignored, int)
        passed = (self.vectors[ignored, 0] / HIGH) ** 0.5
        way = GIVING_WAY * 2 / max(like.sum(), 1) / (1 + like.sum() + passed.sum() + len(answers))
        passed *= 40 / (100 + passed.sum())
        self.ignored = passed.sum()
        like_pace = 1 / (like.sum() + passed.sum() / 2 + np.array([1, 10]))
        dislike_pace = -1 / (like.sum() + dislike.sum() + np.array([1, 10]))
        steps = self.evidence[rated] * (
            np.outer(like, like_pace @ self.gains) + np.outer(dislike, dislike_pace @ self.gains)
        )
        steps[:, 0] -= way * like
        step = steps.sum(0) - like_pace @ self.gains * (passed @ self.evidence[ignored])
        recent = np.arange(len(rated)) >= len(rated) - 200
        paces = sum(
            np.outer(own * recent * own.sum() / max(own @ recent, 1e-30), pace)
            for own, pace in [(like, like_pace), (dislike, dislike_pace)]
        )
        links = np.einsum("jip,jp->ji", self.links[rated], paces)

        prior = self.prior * 10 / (10 + like.sum() + dislike.sum() + passed.sum())
        asked, said = np.array(list(answers), int), np.array(list(answers.values()), bool)
        z, chances = self.terms[asked], (self.offsets + self.terms @ step).clip(0, 1)
        inverse = np.linalg.inv(z @ prior @ z.T + np.diag(self.noises[asked] ** 2))
        moves = (inverse @ (said - chances[asked]))[:, None] * z @ prior
        self.mean = np.eye(DIM)[0] + step + moves.sum(0)
        self.covariance = prior - prior @ z.T @ inverse @ z @ prior
        self.chances = chances + self.terms @ moves.sum(0)
        self.means = self.vectors @ self.mean + links.sum(0)
        self.means -= passed @ (self.links[ignored] @ like_pace)
        self.refused = self.carries[:, asked[~said]].any(1)
        self.odds = 0.7 ** np.bincount(ignored, minlength=ITEMS)
        per_yes = 0.29 / self.carries.sum(1).clip(1) ** 0.5
        self.odds *= np.exp(per_yes * self.carries[:, asked[said]].sum(1))
        self.kept = self.odds * np.where(self.refused, 0.25 / (1 + self.likes), 1)
        self.effects = dict(zip(rated.tolist(), steps @ self.vectors.T + links, strict=True))
        self.effects = {i: e for i, e in self.effects.items() if ratings[i] > 0.5}
        for term, move in zip(asked[said], moves[said], strict=True):
            boost = self.scores(0.5).clip(0) * (1 - np.exp(-per_yes))
            self.effects[f"t{term}"] = (self.vectors @ move + boost) * self.carries[:, term]

    def scores(self, optimism):
        spread = np.einsum("ij,jk,ik->i", self.vectors, self.covariance, self.vectors) ** 0.5
        scores = self.means + optimism * spread * self.is_known
        return np.where(scores > 0, scores * self.kept, scores)

    def expected(self, items):
        a, b, c, d, e, f = CALIBRATION
        means, likes = self.means[items], 1 + self.likes
        odds = np.exp(a + e / likes) * means**b * (1 + means) ** (c - b) * likes**d
        odds *= (1 + self.ignored) ** f * self.odds[items] * np.exp(-1.1 * self.refused[items])
        return odds / (1 + odds)

    def question_values(self, rated):
        scores = self.scores(0)
        scores[rated] = -np.inf
        items = np.argsort(-scores)[:200]
        responses = self.covariance @ self.terms.T
        variances = (self.terms.T * responses).sum(0) + self.noises**2
        moves = self.kept[items, None] * (self.vectors[items] @ responses) / variances
        yes = self.chances.clip(0.02, 0.98)

        def page(step):
            return np.sort(scores[items, None] + step * moves, axis=0)[-10:].mean(0)

        return yes * page(1 - yes) + (1 - yes) * page(-yes) - page(0)


@pytest.fixture(params=range(3))
def twin(request):
    return Twin(request.param)


def some_ratings(count):
    random = np.random.default_rng(count)
    values = random.choice([0, 0.25, 0.5, 0.75, 1, 1, 1], count)
    return dict(zip(random.permutation(ITEMS)[:count].tolist(), values.tolist(), strict=True))


def meet(twin, ratings=(), answers=(), **settings):
    rec = cb.Recommender(twin.model, policy=cb.policy("exact-evoi", **settings))
    ratings = dict(ratings)
    rec.observe("u", list(ratings), list(ratings.values()))
    for term, yes in dict(answers).items():
        rec.tell("u", f"t{term}", yes)
    return rec


@pytest.mark.parametrize(("count", "forgetting"), [(0, 0), (1, 0), (30, 0), (260, 0), (30, 0.05)])
@pytest.mark.parametrize("answers", [{}, {7: False, 2: False}])
@pytest.mark.parametrize("candidates", [None, range(0, ITEMS, 3)])
def test_an_offer_is_the_top_of_a_full_scan(twin, count, forgetting, answers, candidates):
    ratings = some_ratings(count)
    rec = meet(twin, ratings, answers, forgetting=forgetting)
    twin.believe(ratings, answers, forgetting=forgetting)
    np.testing.assert_allclose(rec.profile("u").mean, twin.mean, atol=1e-7)
    np.testing.assert_allclose(rec.profile("u").covariance, twin.covariance, atol=1e-9)

    offer, scores = rec.recommend("u", k=8, candidates=candidates), twin.scores(0.5)
    allowed = [i for i in candidates or range(ITEMS) if i not in ratings]
    assert offer.items == sorted(allowed, key=lambda i: -scores[i])[:8]
    np.testing.assert_allclose(offer.scores, scores[offer.items], rtol=1e-6)
    np.testing.assert_allclose(offer.expected, twin.expected(offer.items), rtol=1e-6)


def test_ignored_items_count_a_little_and_sink(twin):
    rec = cb.Recommender(twin.model, repeat_items=True)
    ignored = []
    for _ in range(3):
        offer = rec.recommend("u", k=10)
        rec.close(offer.id)
        ignored += offer.items
    twin.believe(ignored=ignored)
    offer, scores = rec.recommend("u", k=40), twin.scores(0.5)
    assert offer.items == np.argsort(-scores)[:40].tolist()
    assert set(offer.items) & set(ignored)
    np.testing.assert_allclose(offer.expected, twin.expected(offer.items), rtol=1e-6)


def test_accepted_terms_take_turns_and_other_reasons_are_the_largest_parts(twin):
    ratings, answers = some_ratings(6), {0: True, 8: True, 4: False}
    offer = meet(twin, ratings, answers).recommend("u", k=30)
    twin.believe(ratings, answers)
    order = [i for i in np.argsort(-twin.scores(0.5)).tolist() if i not in ratings]
    kept, turn = {}, 0
    while len(kept) < round(30 * 0.6 * 30 / (30 + twin.likes)):
        term = (0, 8)[turn % 2]
        own = [i for i in order if twin.carries[i, term] and not twin.refused[i] and i not in kept]
        kept |= dict.fromkeys(own[:1], f"t{term}")
        turn += 1
    page = [*kept, *(i for i in order if i not in kept)][:30]
    page = [i for i in order if i in page]
    if twin.likes < 3:
        page.sort(key=lambda i: not twin.carries[i, [0, 8]].any())
    assert offer.items == page
    for item, reason in zip(offer.items, offer.reasons, strict=True):
        largest = max(twin.effects, key=lambda cause: twin.effects[cause][item])
        assert reason == kept.get(item, largest if twin.effects[largest][item] > 0 else None)
    assert any(isinstance(reason, int) for reason in offer.reasons)


def test_a_like_is_no_reason_for_the_weight_that_thin_data_give_to_popularity():
    unmoved = {"gains": np.zeros((2, DIM)), "link_weights": np.zeros((ITEMS * LINKS, 2), "f4")}
    rec = meet(Twin(0, giving_way=-1, **unmoved), {3: 1})
    assert rec.profile("u").mean[0] == pytest.approx(2)
    assert rec.recommend("u", k=5).reasons == [None] * 5


def interests_of(twin, usual, liked):
    """Each one's term, the items that it covers, and its share of the page."""
    count, found = len(liked), []

    def surprises(items):
        share = twin.carries[items].sum(0) / count
        ratios = xlogy(share, share / usual) + xlogy(1 - share, (1 - share) / (1 - usual))
        return count * ratios * (share > usual)

    while liked and len(found) < 4:
        term = surprises(liked).argmax()
        group = [item for item in liked if twin.carries[item, term]]
        odds = np.exp(surprises(liked)[term] - 2.8) / twin.carries[group].sum(1).mean() ** 0.5
        if not group or odds < 1 / 9:
            break
        covers = twin.carries @ surprises(group) >= 0.75 * surprises(group)[term]
        share = odds / (1 + odds) * covers[liked].sum() / (count + 0.3) * 30 / (30 + count)
        found.append((term, covers, share))
        liked = [item for item in liked if not covers[item]]
    total = sum(share for *_, share in found)
    return [(term, covers, share / (total if total > 0.5 else 1)) for term, covers, share in found]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("counts", [{0: 3}, {0: 3, 1: 3}, {0: 3, 8: 6}])
def test_interests_fill_their_slots_with_their_closest_items(seed, counts):
    usual = np.linspace(0.03, 0.3, TERMS)
    twin = Twin(seed, term_shares=usual)
    liked = {int(i): 1 for t, n in counts.items() for i in np.flatnonzero(twin.carries[:, t])[:n]}
    twin.believe(liked)
    scores, page, shares = twin.scores(0.5), [], 0
    order = [i for i in np.argsort(-scores).tolist() if i not in liked]
    for term, covers, share in interests_of(twin, usual, list(liked)):
        shares += share
        slots = round(10 * shares) - len(page)
        own = [i for i in order[:10] if covers[i] and i not in page]
        if len(own) < slots:
            more = [i for i in order[50:] if twin.carries[i, term] and i not in page][:10]
            own = [i for i in order[:50] + more if covers[i] and i not in page]
            own.sort(key=lambda i: -scores[i] / twin.vectors[i, 0] ** 0.5)
        page += own[:slots]
    page = [*page, *(i for i in order if i not in page)][:10]
    assert set(page) != set(order[:10])
    assert meet(twin, liked).recommend("u", k=10).items == [i for i in order if i in page]


@pytest.mark.parametrize("count", [0, 5])
def test_each_question_has_the_highest_value_and_must_exceed_its_cost(twin, count):
    ratings, answers = some_ratings(count), {}
    rec = meet(twin, ratings)
    for yes in (True, False, True):
        twin.believe(ratings, answers)
        values = twin.question_values(list(ratings))
        values[list(answers)] = -1
        question = rec.ask("u")
        assert question.index == values.argmax()
        for share, asks in [(0.98, True), (1.02, False)]:
            costly = meet(twin, ratings, answers, question_cost=share * values.max())
            assert (costly.ask("u") is not None) == asks
        rec.answer(question.id, yes)
        answers[question.index] = yes


def test_thompson_draws_have_the_posteriors_mean_and_covariance():
    twin, answers = Twin(0), {1: True, 3: True, 5: True}
    twin.believe({3: 1, 4: 1, 5: 1}, answers)  # With fewer likes, a page is reordered.
    items = np.argsort(-twin.vectors[:, 0])[:4].tolist()
    rec = cb.Recommender(twin.model, policy=cb.policy("lints", width=NOISE), repeat_items=True)
    rec.observe("u", [3, 4, 5], [1, 1, 1])
    for term in answers:
        rec.tell("u", f"t{term}", True)
    draws = []
    for _ in range(2000):
        offer = rec.recommend("u", k=4, candidates=items)
        draws.append([offer.scores[offer.items.index(item)] for item in items])
    draws = np.where(np.array(draws) > 0, draws / twin.kept[items], draws)
    # Whitened by the posterior, they must be standard normal.
    root = np.linalg.cholesky(twin.vectors[items] @ twin.covariance @ twin.vectors[items].T)
    white = np.linalg.solve(root, (draws - twin.means[items]).T)
    np.testing.assert_allclose(white.mean(1), 0, atol=0.08)
    np.testing.assert_allclose(np.cov(white), np.eye(4), atol=0.11)


def test_only_the_latest_word_counts_to_the_last_bit(twin):
    rec = cb.Recommender(twin.model)
    offer = rec.recommend("winding", k=3)
    first, second, third = offer.items
    rec.tell("winding", "t1", False)
    rec.reward(offer.id, first, 0.3)
    rec.close(offer.id)
    rec.observe("winding", [third, 390, 390], [0.9, 0, 0.7])
    for item, value in [(second, 1), (first, 0.8), (third, 0)]:
        rec.reward(offer.id, item, value)
    rec.tell("winding", "t2", True)
    rec.tell("winding", "t1", True)

    rec.tell("direct", "t1", True)
    rec.tell("direct", "t2", True)
    rec.observe("direct", [third, second, first, 390], [0, 1, 0.8, 0.7])
    np.testing.assert_array_equal(rec.profile("winding").mean, rec.profile("direct").mean)
    assert rec.verify("winding")


def test_similar_items_are_those_that_a_like_raises_most_for_their_popularity(twin):
    pace = 1 / np.array([4, 13])
    step = (twin.evidence[5] * (pace @ twin.gains))[1:]
    lift = twin.vectors[:, 1:] @ step + twin.links[5] @ pace
    lift[5] = -np.inf
    order = np.argsort(-lift / (twin.vectors[:, 0] + SMOOTHING) ** 0.5)
    assert cb.Recommender(twin.model).similar(5, k=15) == order[:15].tolist()


def test_an_item_without_links_counts_by_the_plain_gains(twin):
    rec = cb.Recommender(twin.model.with_items(twin.vectors[[7]]))
    rec.observe("u", [ITEMS], [1])
    step = twin.evidence[7] * (np.array([1 / 2, 1 / 11]) @ twin.plain_gains)
    step[0] -= GIVING_WAY
    np.testing.assert_allclose(rec.profile("u").mean, np.eye(DIM)[0] + step, atol=1e-8)


@pytest.mark.parametrize("keep_vectors", [True, False])
def test_links_survive_changes_of_the_catalogue_and_a_file(twin, keep_vectors, tmp_path):
    ratings = dict.fromkeys(range(100, 110), 1)
    twin.believe(ratings)
    scores = twin.scores(0.5)
    gone = [0, 1, 2, int(scores[110:].argmax()) + 110]
    model = twin.model.without_items(gone, keep_vectors=keep_vectors)
    model = model.with_items(np.zeros((2, DIM))).without_items([100, 200])
    model.with_items(twin.vectors[[200]], item_ids=[200]).save(tmp_path / "model.cbm")
    rec = cb.Recommender(cb.Model.load(tmp_path / "model.cbm"))
    rec.observe("u", list(ratings), [1] * 10)
    offer = rec.recommend("u", k=1000, exclude=[ITEMS, ITEMS + 1])
    assert set(offer.items) == set(range(ITEMS)) - {*gone, *ratings}
    np.testing.assert_allclose(offer.scores, scores[offer.items], atol=1e-7)
    assert 100 in offer.reasons


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"link_targets": np.full(ITEMS * LINKS, ITEMS)}, "target is out of place"),
        ({"link_starts": np.arange(ITEMS + 1)}, "do not match"),
        ({"link_weights": np.full((ITEMS * LINKS, 2), np.nan)}, "weight is too large"),
        ({"gains": np.ones((2, DIM - 1))}, "vectors of length 7"),
        ({"content_dim": DIM}, "vectors of length 7"),
        ({"least_popularity": 0}, "out of range"),
    ],
)
def test_unsound_tastes_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        Twin(0, **change)
