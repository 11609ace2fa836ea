"""From likes to the taste model: try it on held-out users, then fit it on everyone."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from conbandit.fitting import bestsellers, blend, calibration
from conbandit.fitting.chooser import Chooser, PageChooser
from conbandit.fitting.content import Contents
from conbandit.fitting.exposure import Exposure, Tally, entries_where
from conbandit.fitting.factors import GUESS_LIKES, Factors, Floats, Singles, find_factors
from conbandit.fitting.links import EXPLAINING_FACTORS, Links, find_kin, find_neighbours
from conbandit.fitting.moments import Moments, measure
from conbandit.fitting.popularity import Popularity, estimate_popularity
from conbandit.fitting.surprises import with_surprises
from conbandit.fitting.trials import Trials, held_out_users, rating_trials, showing_trials
from conbandit.serving.placer import Guess

# Takes what is being done, and the share of all the work that is finished.
Report = Callable[[str, float], None]

_GUESSED_FACTORS = 32
_SPARE_USERS = 0.03
_MOST_LIKES = 500  # of one user. Their pairs are counted, so this keeps the work linear.
_SHOWN_LIKES_PER_RATING = 4  # that it takes to test a model as well


@dataclass(frozen=True, kw_only=True, eq=False)
class FittedTastes:
    """The taste model.

    Attributes:
        vectors: Items x dim.
        links: With a weight for each pace.
        link_blend: Paces x the features of a link: what its weights were mixed by.
        gains: As in `Tastes`, as are the next four.
        usual_content: What was taken from each item's content.
        audience: Guesses a new item's leading audience factors, over its popularity.
        notes: What was chosen, a sentence each.
    """

    vectors: Singles
    links: Links
    link_blend: Floats
    gains: Floats
    plain_gains: Floats
    giving_way: float
    calibration: Floats
    smoothing: float
    usual_content: Singles
    audience: Guess
    notes: list[str]


def fit_tastes(
    exposure: Exposure,
    remembered: Tally,
    popularity: Popularity,
    contents: Contents,
    dim: int | None,
    random: np.random.Generator,
    report: Report,
) -> FittedTastes:
    """Fit the model. Without `dim`, held-out users choose the rank."""
    likes, content = sample_likes(exposure.likes, random), contents.vectors
    rank = blend.RANKS[-1] if dim is None else dim - 1 - content.shape[1]
    kin = None if contents.marks is None else find_kin(contents.marks)

    def link(factors: Factors, start: float) -> Links:
        def advance(share: float) -> None:
            report("Finding each item's neighbours", start + (1 - start) * share)

        return find_neighbours(factors, np.flatnonzero(factors.counts), kin, advance)

    shown_likes = exposure.likes.nnz - exposure.chosen.nnz
    by_ratings = _SHOWN_LIKES_PER_RATING * exposure.chosen.nnz >= shown_likes
    tested = csr_array(likes.multiply(exposure.chosen)) if by_ratings and shown_likes else likes
    sizes = np.diff(tested.indptr)
    # Visitors who liked nothing count too, or every page would seem to succeed.
    can_test = sizes > 1 if by_ratings or exposure.shown is None else np.diff(exposure.shown.indptr)
    parts = list(held_out_users(sizes, np.flatnonzero(can_test), random))
    held_out = sum(map(len, parts))
    # So few users would not change the model enough to pay for fitting it twice.
    fits_once = len(parts) == 1 and held_out <= _SPARE_USERS * likes.shape[0]
    items = np.arange(likes.shape[1])
    if by_ratings and not fits_once:  # A model that is only tried needs no items that nobody likes.
        items = np.unique(likes.indices)
    found_rank = max(rank, EXPLAINING_FACTORS) if by_ratings else EXPLAINING_FACTORS

    def attempt(held: NDArray[np.intp]) -> tuple[Factors, Links, Trials]:
        others = np.setdiff1d(np.arange(likes.shape[0]), held)
        known = exposure.of_users(others)
        shares = estimate_popularity(known, remembered, popularity.expectation)
        factors = find_factors(
            likes[others][:, items], shares.of_items(items), content[items], found_rank, random
        )
        if by_ratings:
            trials = rating_trials(tested[held][:, items], held, random)
        else:
            factors = with_surprises(factors, known, shares, rank, random)
            trials = showing_trials(exposure.of_users(held), held, shares)
        if fits_once:
            return factors, link(factors, 0.3), trials
        own_kin = None if kin is None else kin[items][:, items]
        sources = np.unique(trials.history.indices)
        return factors, find_neighbours(factors, sources, own_kin), trials

    tried = []
    for done, held in enumerate(parts):
        report("Trying the model on held-out users", 0.4 * done / len(parts))
        tried.append(attempt(held))
    if fits_once:
        factors, links, _ = tried[0]
    tried = [one for one in tried if one[-1].history.nnz]
    moments = Moments.joined([measure(*one) for one in tried]) if tried else None
    chooser = (
        Chooser.for_ratings(moments, has_ratings=kin is None)
        if by_ratings
        else PageChooser(moments)
    )
    if dim is None:
        rank = chooser.rank()
    weights, plain = chooser.blends(rank)
    if by_ratings and tried:
        found = np.sum([bestsellers.found_likes(*one, weights, rank) for one in tried], axis=0)
        weights = replace(weights, giving_way=bestsellers.giving_way(found))
    rows = [calibration.outcomes(*one, weights, rank, random) for one in tried]
    odds = calibration.calibrate(np.concatenate(rows)) if rows else calibration.UNCALIBRATED
    del tried

    if not fits_once:
        report("Finding tastes", 0.4)
        factors = find_factors(likes, popularity, content, found_rank, random)
        if not by_ratings:
            factors = with_surprises(factors, exposure, popularity, rank, random)
        links = link(factors, 0.6)
    vectors = factors.vectors(rank)
    lifts = vectors / vectors[:, :1]
    audience = _guess_audiences(lifts[:, 1 + content.shape[1] :], factors, popularity, contents)
    padding = ((0, 0), (0, 0 if dim is None else dim - vectors.shape[1]))
    how = "too few users to hold any out"
    if chooser.users:
        how = f"chosen on {chooser.users:,} held-out users"
    elif parts:
        how = "not tested, as no held-out user liked anything after a first page"
    note = (
        f"Taste factors: {min(rank, factors.audience.shape[1])} from likes and "
        f"{content.shape[1]} from the catalogue, with {len(links.targets):,} links between items; "
        f"their weights: {how}"
    )
    return FittedTastes(
        vectors=np.pad(lifts * popularity.shares.astype(np.float32)[:, None], padding),
        links=links.blended(weights.of_links),
        link_blend=weights.of_links,
        gains=np.pad(weights.gains(factors, rank), padding),
        plain_gains=np.pad(plain.gains(factors, rank), padding),
        giving_way=weights.giving_way,
        calibration=odds,
        smoothing=factors.smoothing,
        usual_content=factors.usual_content,
        audience=audience,
        notes=[note],
    )


def _guess_audiences(
    lifts: Singles, factors: Factors, popularity: Popularity, contents: Contents
) -> Guess:
    """Learn what descriptions say of audiences, and add that to the lifts of items in doubt."""
    lifts = lifts[:, :_GUESSED_FACTORS]
    trust = factors.counts / (factors.counts + GUESS_LIKES)
    guess = contents.fit_guess(lifts, trust)
    unsure = np.flatnonzero(popularity.doubts)
    traits, mixtures = contents.inputs
    guessed = guess.of(traits[unsure], mixtures[unsure])
    lifts[unsure] += (1 - trust[unsure, None]) * guessed
    return guess


def sample_likes(
    likes: "csr_array[np.bool_]", random: np.random.Generator
) -> "csr_array[np.bool_]":
    """Keep no more than so many likes of each user."""
    kept = np.ones(likes.nnz, dtype=np.bool_)
    for user in np.flatnonzero(np.diff(likes.indptr) > _MOST_LIKES):
        own = kept[likes.indptr[user] : likes.indptr[user + 1]]
        own[random.permutation(len(own))[_MOST_LIKES:]] = False
    return likes if kept.all() else entries_where(likes, kept)
