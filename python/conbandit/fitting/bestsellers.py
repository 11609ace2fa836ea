"""How far the bestsellers give way to a user's first few likes.

Least squares leaves them near the top, where a lover of Mozart finds a pop star. On many data sets,
items closer to the likes are liked about as often, so those take their place. On thin data it is
the other way round: a few likes mislead, and the bestsellers must count for more.
"""

import numpy as np

from conbandit.fitting.blend import Blend, scores_of, way_given
from conbandit.fitting.factors import Factors, Floats
from conbandit.fitting.links import Links
from conbandit.fitting.trials import Trials

# Of its popularity, what an item loses after one like. The first stands for popularity alone.
_SHARES = np.array([-1e3, -2, -1, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1])
_FEW_LIKES = 3
_TOLERANCE = 0.015
_LEAD = 0.05  # over popularity alone. A smaller one may be chance.
_LEVEL = 0.005  # Without such a lead, shares this near the best count as its equals.
_PAGE = 10
_CANDIDATES = 100


def found_likes(factors: Factors, links: Links, trials: Trials, blend: Blend, rank: int) -> Floats:
    """Return, for each share, the sum of the NDCG of the trials that have few likes."""
    trials = trials.of_rows(np.flatnonzero((trials.lengths > 0) & (trials.lengths <= _FEW_LIKES)))
    discounts = 1 / np.log2(np.arange(2, 2 + _PAGE))
    ideals = discounts.cumsum()[np.diff(trials.hidden.indptr).clip(1, _PAGE) - 1]
    losses = np.outer(_SHARES, way_given(trials.lengths))
    found = np.zeros(len(_SHARES))
    for some, judged, scores in scores_of(factors, links, trials, blend, rank):
        count = min(_CANDIDATES, len(judged))
        best = np.argpartition(scores, -count, axis=1)[:, -count:]
        liked = np.take_along_axis(trials.hidden[some][:, judged].toarray(), best, axis=1)
        lost = losses[:, some, None] * factors.popularity[judged[best]]
        pages = np.argsort(lost - np.take_along_axis(scores, best, axis=1))[..., :_PAGE]
        gains = np.take_along_axis(liked[None], pages, axis=2) @ discounts[:count]
        found += gains @ (trials.weights / ideals)[some]
    return found


def giving_way(found: Floats) -> float:
    """Return the largest share that costs held-out users little, and clearly beats popularity."""
    is_good = found > np.maximum((1 - _TOLERANCE) * found[_SHARES == 0], (1 + _LEAD) * found[0])
    if is_good.any():
        return float(_SHARES[is_good].max())
    is_level = found >= (1 - _LEVEL) * found[1:].max()
    return min(float(_SHARES[is_level].max()), 0.0)
