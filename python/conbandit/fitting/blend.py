"""The parts of an item's score, and how they are blended.

A history of n likes predicts an item's share of the user's other likes as its popularity plus

    sum over parts and paces of  weight[pace, part] * part(history, item) / (n + HALF_WAY[pace])

A part is a band of the vectors' coordinates, or one feature of the links.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from conbandit.fitting.factors import Factors, Floats, Singles
from conbandit.fitting.links import FEATURES, Links
from conbandit.fitting.trials import Trials

# The likes at which each of two paces is half way. One acts at once, and one with a long history.
HALF_WAY = (1.0, 10.0)
RANKS = (8, 16, 32, 64, 128)

CONTENT_BANDS = (0, 8, 256)
AUDIENCE_BANDS = (0, 1, *RANKS, 256)
BANDS = 1 + len(CONTENT_BANDS[1:]) + len(AUDIENCE_BANDS[1:])
# The parts, in order: popularity, these two kinds of band, the links of likers and those of kin.
CONTENT = slice(1, len(CONTENT_BANDS))
AUDIENCE = slice(CONTENT.stop, BANDS)
SHARED_LIKERS, KIN = BANDS, BANDS + FEATURES - 1
PARTS = BANDS + FEATURES
# On pages, the factors up to this rank start with a weight, and later ones must earn theirs.
PAGE_RANK = 32

_MOST_JUDGED = 6000
_SCORED_AT_ONCE = 256


@dataclass(frozen=True)
class Blend:
    """How the parts make a score.

    Attributes:
        weights: Paces x parts. The parts are popularity, the other bands and then the links.
        giving_way: The share of its popularity that an item loses after one like.
    """

    weights: Floats
    giving_way: float = 0.0

    def gains(self, factors: Factors, rank: int) -> Floats:
        """Return paces x coordinates: how far a user's sum moves their vector."""
        sizes = [band.stop - band.start for band in bands_of(factors, rank)]
        return np.repeat(self.weights[:, :BANDS], sizes, axis=1) * trust_of(factors, rank)

    @property
    def of_links(self) -> Floats:
        """Paces x the links' features."""
        return self.weights[:, BANDS:]


def paces(lengths: NDArray[np.integer] | Floats) -> Floats:
    """Return histories x paces: what multiplies a sum over a history."""
    return np.asarray(1 / (lengths[:, None] + np.array(HALF_WAY)))


def way_given(lengths: NDArray[np.integer]) -> Floats:
    """Return what multiplies `giving_way` after histories of these lengths."""
    return np.asarray(2 * np.minimum(lengths, 1) / (lengths + 1))


def judged_items(factors: Factors, trials: Trials, rows: slice) -> NDArray[np.integer]:
    """Return the items on which to judge some trials: those shown, or else the most liked."""
    if trials.shown is not None:
        return np.unique(trials.shown[rows].indices)
    liked = np.flatnonzero(factors.counts)
    return np.sort(liked[np.argsort(-factors.popularity[liked], kind="stable")[:_MOST_JUDGED]])


def scores_of(
    factors: Factors, links: Links, trials: Trials, blend: Blend, rank: int
) -> Iterator[tuple[slice, NDArray[np.integer], Singles]]:
    """Yield some trials at a time: their rows, the items judged, and those items' scores.

    An item that was told scores minus infinity.
    """
    vectors, told, history = factors.vectors(rank), trials.told, trials.history
    pace = paces(trials.amounts).astype(np.float32)
    tastes = np.asarray(history @ factors.evidence(vectors)) * (pace @ blend.gains(factors, rank))
    tastes[:, 0] += 1 - blend.giving_way * way_given(trials.lengths)
    links = links.blended(blend.of_links)
    for start in range(0, len(tastes), _SCORED_AT_ONCE):
        some = slice(start, min(start + _SCORED_AT_ONCE, len(tastes)))
        judged = judged_items(factors, trials, some)
        scores = tastes[some].astype(np.float32) @ vectors[judged].T
        scores += (pace[some, None] @ links.sums(history[some], judged))[:, 0]
        scores[told[some][:, judged].nonzero()] = -np.inf
        yield some, judged, scores


def bands_of(factors: Factors, rank: int) -> list[slice]:
    """Return each band's coordinates."""
    content, audience = factors.content.shape[1], min(rank, factors.audience.shape[1])
    edges = [0, *(1 + min(edge, content) for edge in CONTENT_BANDS)]
    edges += [1 + content + min(edge, audience) for edge in AUDIENCE_BANDS[1:]]
    return [slice(*ends) for ends in pairwise(edges)]


def trust_of(factors: Factors, rank: int) -> Singles:
    """Return how much each coordinate counts within its band."""
    return np.concatenate([np.ones(1 + factors.content.shape[1], "f4"), factors.trust[:rank]])


def starting_weights(has_ratings: bool) -> Floats:
    """For data too small to say: trade some popularity for like terms and shared likers."""
    weights = np.zeros((len(HALF_WAY), PARTS))
    weights[0, [0, SHARED_LIKERS, KIN]] = -0.5, 0.25, 4
    weights[0, CONTENT] = 0.5 if has_ratings else 2
    return weights


def page_weights() -> Floats:
    """Return the starting weights for traffic. Descriptions act at once, and audiences slowly."""
    weights = np.zeros((len(HALF_WAY), PARTS))
    weights[0, [SHARED_LIKERS, KIN]] = 0.15, 4
    weights[:, CONTENT] = [[2], [3]]
    weights[1, AUDIENCE] = np.where(np.array(AUDIENCE_BANDS[1:]) <= PAGE_RANK, 17, 0)
    return weights
