"""Who liked what, and who had the chance to."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float64]

# The low bits of a showing's code. The rest is the number of the event that showed the item.
TARGETED = 1  # The user had already liked or said something, so the item was chosen for them.
ON_SCREEN = 2  # It was an option on a screen, where people pick only what they know.
LIKED = 4
CLOSED = 8  # The caller said that it was seen, so without a like it counted as ignored.
STEP = 16

_KNOWN_SHARE = 0.25  # of the liked options on a screen, which are picked


@dataclass(frozen=True)
class Tally:
    """For each item, its likes of one kind and its chances of them, among so many users."""

    likes: Floats
    chances: Floats
    users: float = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.likes + other.likes, self.chances + other.chances, self.users + other.users
        )

    @staticmethod
    def empty(items: int) -> "Tally":
        """Return the tally of no users."""
        return Tally(np.zeros(items), np.zeros(items))


@dataclass(frozen=True, kw_only=True, eq=False)
class Exposure:
    """The likes, by how they came about. Each matrix is users x items.

    Attributes:
        chosen: Likes that users chose from the whole catalogue: ratings and observations.
        reach: For each item, the share of those that were made while it could be chosen.
        shown: The code of each item's first showing to a user, or None if nothing was shown.
    """

    chosen: "csr_array[np.bool_]"
    reach: Floats
    shown: "csr_array[np.int32] | None" = None

    @cached_property
    def likes(self) -> "csr_array[np.bool_]":
        """All the likes."""
        if self.shown is None:
            return self.chosen
        return csr_array(self.chosen + entries_where(self.shown, self.shown.data & LIKED > 0))

    def rated(self) -> Tally:
        """Count the likes that were chosen from the whole catalogue."""
        raters = int(np.count_nonzero(np.diff(self.chosen.indptr)))
        return Tally(likes_by_item(self.chosen).astype(float), raters * self.reach, raters)

    def of_users(self, users: NDArray[np.integer]) -> "Exposure":
        """Keep these users."""
        shown = None if self.shown is None else self.shown[users]
        return replace(self, chosen=self.chosen[users], shown=shown)

    def of_items(self, items: NDArray[np.integer]) -> "Exposure":
        """Keep these items."""
        shown = None if self.shown is None else self.shown[:, items]
        return Exposure(chosen=self.chosen[:, items], reach=self.reach[items], shown=shown)


def attention(codes: NDArray[np.int32]) -> NDArray[np.float32]:
    """Return what each showing counts as, beside one in an offer."""
    return np.where(codes & ON_SCREEN, np.float32(_KNOWN_SHARE), np.float32(1))


def entries_where(matrix: "csr_array[Any]", kept: NDArray[np.bool_]) -> "csr_array[np.bool_]":
    """Return a matrix that is true at these of the stored entries."""
    places = np.flatnonzero(kept)
    starts = np.searchsorted(places, matrix.indptr).astype(matrix.indptr.dtype)
    return csr_array((kept[places], matrix.indices[places], starts), shape=matrix.shape)


def likes_by_item(likes: "csr_array[Any]") -> NDArray[np.intp]:
    """Count the stored entries of each column."""
    return np.bincount(likes.indices, minlength=likes.shape[1])
