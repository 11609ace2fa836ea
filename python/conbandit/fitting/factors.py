"""Item vectors: an item's popularity, what it is about, and who likes it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from conbandit.fitting.exposure import Floats, likes_by_item
from conbandit.fitting.popularity import EXTRA_LIKES, Popularity
from conbandit.fitting.svd import leading_directions
from conbandit.serving.placer import Singles

__all__ = ["GUESS_LIKES", "Factors", "Floats", "Singles", "find_factors"]

GUESS_LIKES = 3.0  # What an item's description says of its audience counts as so many likes.

_SMOOTHING_LIKES = 1.5  # keeps an item with one like from weighing most
_RIDGE_FACTOR = 32  # The factor whose strength sets the ridge


@dataclass(frozen=True, kw_only=True)
class Factors:
    """What the likes of some users say about the items.

    Attributes:
        popularity: Each item's share of likers, had everyone seen it.
        least_popularity: That of an item which nobody likes.
        smoothing: What is added to a popularity before it divides anything.
        counts: Each item's number of likes.
        stretch: What makes up for the likes that an item lacks because it was not shown.
        scales: What each item's column of `balanced` was divided by.
        balanced: Users x items: the likes, scaled down for active users and popular items.
        content: Items x what they are about, of length 1, or 0 where nothing is said.
        directions: Items x the leading right singular vectors of `balanced`.
        explained: What ridge regression keeps of their squared singular values.
        audience: Items x factors of who likes them. From ratings, these are the directions.
        sizes: What each item's audience is multiplied by in its vector.
        trust: How much each audience factor counts.
    """

    popularity: Floats
    least_popularity: float
    smoothing: float
    counts: NDArray[np.intp]
    stretch: Singles
    scales: Singles
    balanced: "csr_array[np.float32]"
    content: Singles
    directions: Singles
    explained: Singles
    audience: Singles
    sizes: Singles
    trust: Singles

    @cached_property
    def usual_content(self) -> Singles:
        """The content of the usual like, or without any likes of the usual item."""
        weights = (self.counts * self.stretch + 1e-9) * self.content.any(axis=1)
        return np.asarray((weights / max(weights.sum(), 1e-30)).astype(np.float32) @ self.content)

    def vectors(self, rank: int) -> Singles:
        """Return the item vectors: popularity, then content, then `rank` audience factors."""
        popularity = self.popularity.astype(np.float32)[:, None]
        content = (self.content - self.usual_content) * self.content.any(axis=1, keepdims=True)
        audience = self.audience[:, :rank] * self.sizes[:, None]
        return np.hstack([popularity, popularity * content, audience])

    def evidence(self, vectors: Singles) -> Singles:
        """Return what a like of each item adds to a user's sum."""
        return evidence_of(vectors, self.content.shape[1], self.smoothing)


def evidence_of(vectors: Singles, content_dim: int, smoothing: float) -> Singles:
    """Return what a like of each item adds to a user's sum. A rare item is not short."""
    popularity = vectors[:, :1]
    evidence = vectors / np.sqrt(popularity + np.float32(smoothing))
    evidence[:, : 1 + content_dim] = vectors[:, : 1 + content_dim] / popularity
    return np.asarray(evidence)


def find_factors(
    likes: "csr_array[np.bool_]",
    popularity: Popularity,
    content: Singles,
    rank: int,
    random: np.random.Generator,
) -> Factors:
    """Factorise the likes. Data of a lower rank give fewer factors."""
    sizes, counts, users = np.diff(likes.indptr), likes_by_item(likes), popularity.users
    # That two items share a liker says less, the more that person likes.
    weights = np.maximum(sizes, 1) ** -0.5
    weights *= likes.nnz / max(float(weights @ sizes), 1) / users
    scales = (((counts + EXTRA_LIKES + _SMOOTHING_LIKES) / users) ** 0.25).astype(np.float32)
    entries = np.repeat(np.sqrt(weights, dtype=np.float32), sizes) / scales[likes.indices]
    balanced = csr_array((entries, likes.indices, likes.indptr), shape=likes.shape)

    liked = np.flatnonzero(counts)
    directions, variances = leading_directions(balanced[:, liked], rank, random)
    audience = np.zeros((likes.shape[1], len(variances)), dtype=np.float32)
    audience[liked] = directions
    trust = variances / (variances + 2 * variances[:_RIDGE_FACTOR][-1:])
    stretch = (popularity.shares * users + GUESS_LIKES) / (counts + EXTRA_LIKES + GUESS_LIKES)
    return Factors(
        popularity=popularity.shares,
        least_popularity=popularity.least,
        smoothing=min(_SMOOTHING_LIKES / users, 1),
        counts=counts,
        stretch=stretch.astype(np.float32),
        scales=scales,
        balanced=balanced,
        content=content,
        directions=audience,
        explained=variances * trust,
        audience=audience,
        sizes=scales * stretch.astype(np.float32),
        trust=trust,
    )
