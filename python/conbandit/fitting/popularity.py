"""The share of users who would like each item, and how sure that is.

An item's likes are Poisson in its exposure, at a rate with a prior around what its
description suggests. Ratings expose an item to all their users. Traffic exposes it only to those
who were shown it, and a showing that was chosen for the user has a lift of the item's own.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import gammaln

from conbandit.fitting.content import Contents
from conbandit.fitting.exposure import LIKED, TARGETED, Exposure, Floats, Tally, attention
from conbandit.fitting.gamma_mixture import GammaMixture, fit_heavy_tail
from conbandit.serving.placer import Guess

EXTRA_LIKES = 0.5  # An item that nobody has liked yet still has some chance.
ACTIVITY_SHAPE = 2.0  # That a visitor is as keen as any other counts as so many likes.

_FIRST_RATE = 0.03  # of likes, before anything has been shown
_FIRST_DOUBT = 0.15  # With no evidence at all, it need only spread the first showings.
_SHAPES = (0.5, 2.0)  # The prior counts as so many likes, the fewer the more the items differ.
_PRIOR_LIKES = 5  # What any other starting value counts as
_USUAL_LIFT = 2.0
_LIFT_SHAPE = 4.0  # Targeted likes say no more of other users than this many plain ones.
_SETTLED_LIKES = 6  # Such an item earns its showings without trials.
# Without ratings the hits are still to be found. Where likes come easily, six may be luck.
_SETTLED_SHOWINGS = 60
_TAIL_DOUBT = 1.3  # A heavy tail reaches farther than a log-normal draw of the same spread.
_SETTLING_RATERS = 100
# Trials may fill a page at first, and give way as the leading items are settled.
_LEADERS = 50
_LEAST_TRIAL_SHARE = 0.05  # and twice that beside ratings, where they go to new items alone
_BESTSELLERS = 20
_ROUNDS = 12
_USERS_AT_ONCE = 20_000


@dataclass(frozen=True, kw_only=True)
class Expectation:
    """The prior over an item's share of likers.

    Attributes:
        usual: The share of the usual item.
        guess: Gives an item's multiple of that, from its description.
        shares: The prior's mean for each item.
        multiples: How items differ from those means.
    """

    usual: float
    guess: Guess
    shares: Floats
    multiples: GammaMixture


@dataclass(frozen=True, kw_only=True)
class Popularity:
    """What the likes and the exposure say of each item.

    Attributes:
        shares: Each item's share of likers, had everyone seen it.
        least: That of an item which nobody likes.
        users: What a share is multiplied by to give a number of likes.
        doubts: The standard deviation of each share's logarithm, or 0 if it is known well enough.
        new_doubt: That of an item which nobody has seen.
        trial_share: The most of a page that goes to items in doubt.
        rate: The chance that an item which is shown to anyone is liked, over its share.
        expectation: What was expected before the likes.
    """

    shares: Floats
    least: float
    users: float
    doubts: Floats
    new_doubt: float
    trial_share: float
    rate: float
    expectation: Expectation

    @property
    def high(self) -> float:
        """The share of a bestseller."""
        return float(np.sort(self.shares)[-_BESTSELLERS:].mean())

    def of_items(self, items: NDArray[np.integer]) -> "Popularity":
        """Keep these items' shares and doubts."""
        return replace(self, shares=self.shares[items], doubts=self.doubts[items])


def estimate_popularity(
    exposure: Exposure, remembered: Tally, prior: Contents | Expectation
) -> Popularity:
    """Weigh ratings, traffic and descriptions. `remembered` counts an earlier model's ratings."""
    rated = exposure.rated()
    if rated.users and remembered.likes.any():
        # Someone who told of one like has not gone through the catalogue as a rater has.
        scale = rated.likes.sum() / rated.users / (remembered.likes.sum() / remembered.users)
        rated = Tally(rated.likes, scale * rated.chances, scale * rated.users)
    rated += remembered
    plain, targeted = _count(exposure.shown, len(rated.likes))
    raters, visitors = rated.users, plain.users
    is_rated = (rated.chances > raters / 2) & (raters >= min(visitors, _SETTLING_RATERS))
    has_ratings = bool(is_rated.any())
    # A shop's clicks need not be on the scale of its ratings.
    rate = _ratio(targeted, rated, is_rated, _USUAL_LIFT) / _USUAL_LIFT
    rate = _ratio(plain, rated, is_rated, rate)
    direct = Tally(rated.likes + plain.likes, rated.chances + rate * plain.chances)
    seen = direct.likes + targeted.likes
    # A targeted like depends on how well the item was aimed, so ratings need no help from those.
    lift = _ratio(targeted, direct, np.ones_like(is_rated), rate * _USUAL_LIFT)
    targeted = Tally(targeted.likes * ~is_rated, targeted.chances * ~is_rated)
    worth = _LIFT_SHAPE / (_LIFT_SHAPE + targeted.likes)
    evidence = direct + Tally(worth * targeted.likes, worth * lift * targeted.chances)
    if isinstance(prior, Contents):
        prior = _expect(evidence, prior, has_ratings=has_ratings)
    posterior, likes = prior.multiples.posterior, direct.likes + targeted.likes

    multiples, doubts = posterior(evidence.likes, evidence.chances * prior.shares)
    rates = multiples * prior.shares
    for _ in range(_ROUNDS if visitors else 0):
        own = (_LIFT_SHAPE + targeted.likes) / (_LIFT_SHAPE / lift + rates * targeted.chances)
        chances = direct.chances + own * targeted.chances
        rates = posterior(likes, chances * prior.shares)[0] * prior.shares
    users = raters + rate * visitors + 2 * EXTRA_LIKES
    # The likes that were seen, and those that the other users would have given.
    unseen = np.maximum(visitors - plain.chances - targeted.chances, 0)
    expected = likes + rates * (raters - rated.chances + rate * unseen)
    shares = (np.maximum(expected, seen) + np.where(is_rated, EXTRA_LIKES, rates)) / users
    shares = shares.clip(1e-12, 1)

    reach, showings = (1, 0) if has_ratings else (_TAIL_DOUBT, _SETTLED_SHOWINGS)
    doubts *= reach
    new_doubt = reach * float(posterior(np.zeros(1), np.zeros(1))[1][0])
    if not evidence.likes.any():
        doubts[:] = new_doubt = _FIRST_DOUBT
    is_seen = rated.chances + plain.chances + targeted.chances >= showings
    doubts[is_rated | (is_seen & (likes >= _SETTLED_LIKES))] = 0
    leaders = np.argsort(-shares, kind="stable")[:_LEADERS]
    unsure = float(np.mean(doubts[leaders] > 0))
    return Popularity(
        shares=shares,
        least=min(EXTRA_LIKES / users, float(shares.min())),
        users=users,
        doubts=doubts,
        new_doubt=new_doubt,
        trial_share=max(unsure**2, _LEAST_TRIAL_SHARE * (2 if has_ratings else 1)),
        rate=rate,
        expectation=prior,
    )


def _count(shown: "csr_array[np.int32] | None", items: int) -> tuple[Tally, Tally]:
    """Count the plain showings and the targeted ones.

    A showing counts for more, the more its user likes of everything.
    """
    if shown is None:
        return Tally.empty(items), Tally.empty(items)
    hits, chances = np.zeros((2, 2 * items))  # the plain ones, and then the targeted
    for _, places, liked, weights in _showings(shown):
        hits += np.bincount(places, liked, 2 * items)
        chances += np.bincount(places, weights, 2 * items)
    usual = (hits.sum() + _FIRST_RATE) / (chances.sum() + 1)
    rates = np.tile(
        (hits.reshape(2, -1).sum(0) + 1) / (chances.reshape(2, -1).sum(0) + 1 / usual), 2
    )
    chances[:] = total = visitors = 0
    for users, places, liked, weights in _showings(shown):
        expected = np.bincount(users, weights * rates[places])
        activity = (np.bincount(users, liked) + ACTIVITY_SHAPE) / (expected + ACTIVITY_SHAPE)
        chances += np.bincount(places, weights * activity[users], 2 * items)
        total += activity[expected > 0].sum()
        visitors += int(np.count_nonzero(expected))
    chances *= visitors / max(total, 1e-9)
    return Tally(hits[:items], chances[:items], visitors), Tally(hits[items:], chances[items:])


def _showings(
    shown: "csr_array[np.int32]",
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.bool_], NDArray[np.float32]]]:
    """Yield blocks of: the user, the item and its kind of showing, the like, and the weight."""
    for start in range(0, shown.shape[0], _USERS_AT_ONCE):
        block = shown[start : start + _USERS_AT_ONCE]
        users = np.repeat(np.arange(block.shape[0]), np.diff(block.indptr))
        places = block.indices + (block.data & TARGETED > 0) * shown.shape[1]
        yield users, places, block.data & LIKED > 0, attention(block.data)


def _ratio(one: Tally, other: Tally, items: NDArray[np.bool_], usual: float) -> float:
    """Compare two rates of likes within each of these items, as Mantel and Haenszel did."""
    totals = np.maximum(one.chances + other.chances, 1e-9)
    above = (one.likes * other.chances / totals)[items].sum()
    below = (other.likes * one.chances / totals)[items].sum()
    return float((above + _PRIOR_LIKES) / (below + _PRIOR_LIKES / usual))


def _expect(evidence: Tally, contents: Contents, *, has_ratings: bool) -> Expectation:
    """Find the prior by empirical Bayes."""
    seen = evidence.chances > 0
    likes, chances = evidence.likes[seen], evidence.chances[seen]
    usual, shape = _most_likely(likes, chances)
    expected = usual * evidence.chances
    trust = expected / (expected + shape)
    # A shrunken estimate over its trust stands for the unshrunken one, even with no likes.
    shrunken = np.log((evidence.likes + shape) / (expected + shape))
    values = (shrunken / np.maximum(trust, 1e-6)).clip(-30, 30).astype(np.float32)
    guess = contents.fit_guess(values[:, None], trust)
    multiples = guess.popularity(*contents.inputs).astype(np.float64)
    # The guess has seen these very items, so the shape that it leaves would be too sure.
    usual = _most_likely(likes, chances * multiples[seen])[0]
    mixture = GammaMixture(shape)
    if has_ratings:
        # Of the items that have no ratings and were never shown, many are not new but unwanted.
        usual *= float(seen.mean())
        mixture = GammaMixture(min(shape, 1))  # New items differ more than those that have lasted.
    elif likes.any():
        # A Gamma's tail is too thin for a hit, which would have to prove itself many times over.
        mean, mixture = fit_heavy_tail(likes, usual * chances * multiples[seen], most=0.5 / usual)
        usual *= mean
    shares = np.minimum(usual * multiples, 1)
    return Expectation(usual=usual, guess=guess, shares=shares, multiples=mixture)


def _most_likely(likes: Floats, chances: Floats) -> tuple[float, float]:
    """Return the mean and the shape of the Gamma that best explains these counts."""
    first = (likes.sum() + 1) / (chances.sum() + 1 / _FIRST_RATE)
    counts, times = np.unique(likes, return_counts=True)

    def loss(logs: Floats) -> float:
        expected, shape = first * np.exp(logs[0]) * chances, np.exp(logs[1])
        fit = times @ (
            gammaln(counts + shape) - gammaln(shape) + shape * logs[1] + counts * logs[0]
        )
        fit -= (likes + shape) @ np.log(expected + shape)
        return float((logs @ logs / 2 - fit) / (len(likes) + 1))

    logs = minimize(loss, np.zeros(2), bounds=[(-5, 5), tuple(np.log(_SHAPES))]).x
    return float(first * np.exp(logs[0])), float(np.exp(logs[1]))
