"""What least squares needs of the trials: the inner products of the parts of their scores."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from conbandit.fitting.blend import (
    BANDS,
    PARTS,
    bands_of,
    judged_items,
    paces,
    page_weights,
    trust_of,
)
from conbandit.fitting.factors import Factors, Floats, Singles
from conbandit.fitting.links import Links
from conbandit.fitting.trials import Trials

_TRIALS_AT_ONCE = 16
_LEAST_LIFT = 0.25  # of its popularity, which an item keeps where scores serve as chances


@dataclass(frozen=True, kw_only=True)
class Moments:
    """All that least squares needs of some trials, one trial a row.

    Attributes:
        users: The user of each trial.
        amounts: The number of likes that its history counts as.
        weights: How much it counts.
        products: Trials x parts x (parts + 1): the parts' inner products over the items, with
            each other and then with what they should predict.
    """

    users: NDArray[np.intp]
    amounts: Floats
    weights: Floats
    products: Floats

    @staticmethod
    def joined(parts: "list[Moments]") -> "Moments":
        """Return the moments of all these trials."""
        columns = {name: [getattr(one, name) for one in parts] for name in vars(parts[0])}
        return Moments(**{name: np.concatenate(column) for name, column in columns.items()})


def measure(factors: Factors, links: Links, trials: Trials) -> Moments:
    """Compute each part of the score for each trial, and keep their inner products."""
    trials = trials.of_rows(np.flatnonzero(trials.amounts * np.diff(trials.hidden.indptr)))
    rank, count, amounts = factors.audience.shape[1], len(trials.users), trials.amounts
    vectors, bands = factors.vectors(rank), bands_of(factors, rank)
    sums = trials.history @ factors.evidence(vectors) * trust_of(factors, rank)
    total = (factors.popularity - factors.least_popularity)[factors.counts > 0].sum()
    worth, weights = total / np.diff(trials.hidden.indptr), trials.weights

    products = np.empty((count, PARTS, PARTS + 1))
    for start in range(0, count, _TRIALS_AT_ONCE):
        some = slice(start, min(start + _TRIALS_AT_ONCE, count))
        if start == 0 or trials.shown is not None:
            judged = judged_items(factors, trials, some)
            columns = np.ascontiguousarray(vectors[judged].T)
            places = np.full(len(vectors), -1)
            places[judged] = np.arange(len(judged))
            room = np.zeros((_TRIALS_AT_ONCE, products.shape[2], len(judged)), dtype=np.float32)
        parts = room[: some.stop - start]
        for part, band in enumerate(bands):
            np.matmul(sums[some, band], columns[band], out=parts[:, part])
        parts[:, BANDS:-1] = links.sums(trials.history[some], judged)
        parts[:, -1] = -columns[0]
        if trials.shown is None:
            trial, item = _entries(trials.hidden, some, places)
            parts[trial, -1, item] += worth[some][trial]
            trial, item = _entries(trials.told, some, places)
            parts[trial, :, item] = 0
        else:
            parts *= trials.shown[some][:, judged].toarray()[:, None]
            liked = trials.hidden[some][:, judged].toarray()
            weights[some] = _condition_on_pages(parts, liked, amounts[some])
        products[some] = parts[:, :-1] @ parts.transpose(0, 2, 1)
    return Moments(
        users=trials.users,
        amounts=amounts,
        # There is more to explain after a long history, which must not drown the short ones.
        weights=weights * np.maximum(amounts, 1) ** -0.25,
        products=products,
    )


def _condition_on_pages(parts: Singles, liked: NDArray[np.bool_], amounts: Floats) -> Floats:
    """Change the parts to predict which of a page's items were liked, and not how many.

    That number tells how keen the user is, which ranks nothing. This is one step of a conditional
    regression, from the starting weights. Returns how much each page counts.
    """
    popularity, mixes = -parts[:, -1], paces(amounts) @ page_weights()
    scores = popularity + np.einsum("tp,tpi->ti", mixes, parts[:, :-1])
    scores = np.maximum(scores, _LEAST_LIFT * popularity)
    activity = liked.sum(axis=1) / scores.sum(axis=1)
    parts[:, -1] += liked / activity[:, None]
    scores /= np.linalg.norm(scores, axis=1, keepdims=True)
    parts[:, 1:] -= parts[:, 1:] @ scores[:, :, None] * scores[:, None]
    return np.asarray(activity)


def _entries(
    flags: "csr_array[np.bool_]", rows: slice, places: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the entries of these rows as (row, place), for the columns that have a place."""
    starts = flags.indptr[rows.start : rows.stop + 1]
    found = places[flags.indices[starts[0] : starts[-1]]]
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))[found >= 0], found[found >= 0]
