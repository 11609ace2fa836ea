"""Held-out users, each of whom tells some of their likes so that the rest can be predicted."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from conbandit.datasets.feedback import flags
from conbandit.fitting.exposure import CLOSED, LIKED, ON_SCREEN, STEP, Exposure, Floats
from conbandit.fitting.popularity import Popularity

WINDOW = 200  # Links count for this many of a user's latest ratings.

_PARTS = 5
_ENOUGH_USERS = 300  # with ten likes or more, or as many more with fewer
_MOST_USERS = 10_000
_LENGTHS = (1, 3, 10, 30, 100)
_MOST_TOLD = 0.6
_FULL_WEIGHT_LIKES = 10
_LEAST_PAGE = 5  # Shorter offers are joined, since a page's items are compared with each other.
_PAGE_SPACING = 1.1
_IGNORED_WEIGHT, _MOST_IGNORED = 0.4, 100


@dataclass(frozen=True, kw_only=True)
class Trials:
    """Histories and what followed them, one trial a row.

    Attributes:
        users: The user of each trial.
        told: Trials x items: the likes so far.
        hidden: Trials x items: the user's other likes.
        ignored: Trials x items: the share of a like that each ignored item takes away.
        shown: Trials x items: the only items that could have been liked, or None for all.
    """

    users: NDArray[np.intp]
    told: "csr_array[np.bool_]"
    hidden: "csr_array[np.bool_]"
    ignored: "csr_array[np.float32] | None" = None
    shown: "csr_array[np.bool_] | None" = None

    def of_rows(self, rows: NDArray[np.intp]) -> "Trials":
        """Keep these trials."""
        return Trials(
            users=self.users[rows],
            told=self.told[rows],
            hidden=self.hidden[rows],
            ignored=None if self.ignored is None else self.ignored[rows],
            shown=None if self.shown is None else self.shown[rows],
        )

    def with_strangers(self) -> "Trials":
        """Add a trial in which each user has told nothing. This is for trials on ratings."""
        users, firsts = np.unique(self.users, return_index=True)
        nothing = csr_array((len(users), self.told.shape[1]), dtype=np.bool_)
        everything = (self.told + self.hidden)[firsts]
        return Trials(
            users=np.concatenate([self.users, users]),
            told=csr_array(vstack([self.told, nothing], format="csr")),
            hidden=csr_array(vstack([self.hidden, everything], format="csr")),
        )

    @property
    def lengths(self) -> NDArray[np.int32]:
        """The number of likes in each history."""
        return np.diff(self.told.indptr)

    @cached_property
    def history(self) -> "csr_array[np.float32]":
        """Trials x items: what each item adds to the user's sum."""
        told = self.told.astype(np.float32)
        return told if self.ignored is None else csr_array(told - self.ignored)

    @property
    def losses(self) -> Floats:
        """The likes that each history's ignored items take away."""
        if self.ignored is None:
            return np.zeros(len(self.users))
        return np.asarray(self.ignored.sum(axis=1), np.float64)

    @property
    def amounts(self) -> Floats:
        """The number of likes that each history counts as, which sets its pace."""
        return np.asarray(self.lengths + self.losses / 2)

    @property
    def weights(self) -> Floats:
        """How much each trial on ratings counts: less where there are few likes to find."""
        return np.minimum(np.diff(self.hidden.indptr) / _FULL_WEIGHT_LIKES, 1)


def held_out_users(
    sizes: NDArray[np.integer], users: NDArray[np.intp], random: np.random.Generator
) -> Iterator[NDArray[np.intp]]:
    """Yield a fifth of these users, then another, until they have enough likes.

    `sizes` is everyone's number of likes.
    """
    if np.count_nonzero(sizes[users]) < _PARTS:
        return
    users, wanted = random.permutation(users), float(_ENOUGH_USERS)
    for part in range(_PARTS):
        held = users[part::_PARTS][:_MOST_USERS]
        worth = np.cumsum(np.minimum(sizes[held] / _FULL_WEIGHT_LIKES, 1))
        yield np.sort(held[: np.searchsorted(worth, 2 * _ENOUGH_USERS) + 1])
        wanted -= worth[-1]
        if wanted <= 0 or len(held) == _MOST_USERS:
            return


def rating_trials(
    likes: "csr_array[np.bool_]", users: NDArray[np.intp], random: np.random.Generator
) -> Trials:
    """Give each user histories of several lengths, each drawn afresh from their row of likes."""
    owners, told, hidden = [], [], []
    for user, own in zip(users, np.split(likes.indices, likes.indptr[1:-1]), strict=True):
        longest = min(int(_MOST_TOLD * len(own)), WINDOW)
        for length in [*(n for n in _LENGTHS if 1.5 * n <= longest), longest]:
            shuffled = random.permutation(own)
            owners.append(user)
            told.append(shuffled[:length])
            hidden.append(shuffled[length:])
    items = likes.shape[1]
    return Trials(users=np.array(owners), told=_matrix(told, items), hidden=_matrix(hidden, items))


def showing_trials(exposure: Exposure, users: NDArray[np.intp], popularity: Popularity) -> Trials:
    """Let what each user had liked and ignored predict which items of their next page they liked.

    That page was chosen for this very history, so no other may be tested on it.
    """
    assert exposure.shown is not None
    owners, told, ignored, hidden, shown = [], [], [], [], []
    rows = zip(
        users,
        np.split(exposure.chosen.indices, exposure.chosen.indptr[1:-1]),
        np.split(exposure.shown.indices, exposure.shown.indptr[1:-1]),
        np.split(exposure.shown.data, exposure.shown.indptr[1:-1]),
        strict=True,
    )
    for user, chosen, items, codes in rows:
        steps, is_liked, is_offered = codes // STEP, codes & LIKED > 0, codes & ON_SCREEN == 0
        is_ignored = ~is_liked & (codes & CLOSED > 0)
        for first, last in _pages(steps[is_offered]):
            history = np.concatenate([chosen, items[is_liked & (steps < first)]])
            if len(history) > WINDOW:
                break
            page = is_offered & (steps >= first) & (steps <= last)
            owners.append(user)
            told.append(history)
            ignored.append(items[is_ignored & (steps < first)])
            hidden.append(items[page & is_liked])
            shown.append(items[page])
    count = exposure.shown.shape[1]
    return Trials(
        users=np.array(owners, np.intp),
        told=_matrix(told, count),
        hidden=_matrix(hidden, count),
        ignored=_weighed(_matrix(ignored, count), popularity),
        shown=_matrix(shown, count),
    )


def _pages(steps: NDArray[np.int32]) -> list[tuple[int, int]]:
    """Return the first and last steps of some pages, ever fewer as the history grows."""
    steps = np.sort(steps)
    pages, place = [], 0
    while place < len(steps):
        last = steps[place : place + _LEAST_PAGE][-1]
        pages.append((steps[place], last))
        skipped = steps[min(int(place * _PAGE_SPACING), len(steps) - 1)]
        place = int(np.searchsorted(steps, max(last, skipped), side="right"))
    return pages


def _weighed(ignored: "csr_array[np.bool_]", popularity: Popularity) -> "csr_array[np.float32]":
    """Weigh ignored items as serving does, in cpp/src/tastes/posterior.cpp."""
    weights = np.sqrt(np.minimum(popularity.shares / popularity.high, 2))
    shares = _IGNORED_WEIGHT * _MOST_IGNORED / (_MOST_IGNORED + ignored @ weights)
    values = np.repeat(shares, np.diff(ignored.indptr)) * weights[ignored.indices]
    return csr_array((values.astype(np.float32), ignored.indices, ignored.indptr), ignored.shape)


def _matrix(rows: list[NDArray[np.int32]], items: int) -> "csr_array[np.bool_]":
    trial = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    return flags(trial, np.concatenate([np.zeros(0, np.int32), *rows]), (len(rows), items))
