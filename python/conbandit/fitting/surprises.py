"""Audience factors from traffic, where each visitor saw only a few of the items.

In the likes alone, two items seem to share an audience whenever they were shown together. So this
factorises each showing's surprise: its like, less the chance of a like from so keen a visitor. An
item that was not shown is no surprise.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from conbandit.fitting.blend import PAGE_RANK
from conbandit.fitting.exposure import LIKED, Exposure, Floats, attention
from conbandit.fitting.factors import Factors, Singles
from conbandit.fitting.popularity import ACTIVITY_SHAPE, Popularity
from conbandit.fitting.svd import leading_directions

_QUIET = 0.5  # of the usual activity. It keeps someone who likes little from weighing most.
_HALVING_SHOWINGS = 130  # An item that was shown so often has half its say.
_FULL_STRENGTH = 3  # A factor counts in full if it is so much stronger than that of PAGE_RANK.


def with_surprises(
    factors: Factors,
    exposure: Exposure,
    popularity: Popularity,
    rank: int,
    random: np.random.Generator,
) -> Factors:
    """Replace the audience factors."""
    shown, chosen = exposure.shown, exposure.chosen
    assert shown is not None
    chances = (popularity.shares * popularity.rate).astype(np.float32)
    usual_count = shown.nnz / int(np.count_nonzero(np.diff(shown.indptr)))
    matrix, seen = _of_showings(shown, chances, usual_count)

    # A rater saw everything, so what was expected of the raters is a matrix of rank one.
    usual = chances * exposure.reach
    activity = np.diff(chosen.indptr) / max(usual.sum(), 1e-9)
    weights = _weights(activity, exposure.reach.sum() / usual_count)
    seen += exposure.reach * (activity @ weights**2)
    if chosen.nnz:
        matrix = csr_array(matrix + chosen * weights[:, None])

    scales = ((chances * (seen + _HALVING_SHOWINGS)) ** -0.5).astype(np.float32)
    matrix.data *= scales[matrix.indices]
    surprises = _less(matrix, activity * weights, usual * scales) if chosen.nnz else matrix
    directions, variances = leading_directions(surprises, rank, random)
    strengths = np.minimum(variances / (_FULL_STRENGTH * variances[:PAGE_RANK][-1:]), 1)
    return replace(
        factors,
        audience=directions * np.sqrt(strengths),
        sizes=(popularity.shares**0.25).astype(np.float32),
        trust=np.ones_like(strengths),
    )


def _of_showings(
    shown: "csr_array[np.int32]", chances: Singles, usual_count: float
) -> tuple["csr_array[np.float32]", Floats]:
    """Return users x items: the weighted surprises. Also return how much each item was seen."""

    def filled(values: NDArray[np.generic]) -> "csr_array[np.float32]":
        return csr_array((np.asarray(values, np.float32), shown.indices, shown.indptr), shown.shape)

    surprises, looks = filled(shown.data & LIKED > 0), filled(attention(shown.data))
    activity = (surprises.sum(axis=1) + ACTIVITY_SHAPE) / (looks @ chances + ACTIVITY_SHAPE)
    counts = np.diff(shown.indptr)
    weights = _weights(activity, counts / usual_count)
    seen = (activity * weights**2) @ looks
    surprises.data -= looks.data * np.repeat(activity, counts) * chances[shown.indices]
    surprises.data *= np.repeat(weights, counts)
    return surprises, seen.astype(np.float64)


def _less(
    matrix: "csr_array[np.float32]", by_user: Floats, by_item: Floats
) -> "LinearOperator[np.float32]":
    """Subtract an outer product, without making the matrix dense."""
    left, right = (aslinearoperator(one.astype(np.float32)[:, None]) for one in (by_user, by_item))
    return aslinearoperator(matrix) - left @ right.T


def _weights(activity: Floats, lengths: Floats | float) -> Singles:
    """Return each user's weight. Without one, a visit many times as long would be a factor."""
    spread = (activity + _QUIET) * np.sqrt(np.maximum(lengths, 1))
    return np.asarray(spread**-0.5, np.float32)
