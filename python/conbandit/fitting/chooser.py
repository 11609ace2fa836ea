"""How much each part of the score counts, learnt by least squares on held-out users."""

import numpy as np
from numpy.typing import NDArray

from conbandit.fitting.blend import (
    AUDIENCE,
    AUDIENCE_BANDS,
    BANDS,
    CONTENT,
    HALF_WAY,
    KIN,
    PAGE_RANK,
    PARTS,
    RANKS,
    Blend,
    paces,
    page_weights,
    starting_weights,
)
from conbandit.fitting.factors import Floats
from conbandit.fitting.moments import Moments

_PRIOR_USERS = (5, 20, 80, 320, 1280)  # what the starting weights may count as
_UNLINKED_SHARE = 0.05
_GROUPS = 10
# Of each part, in order of magnitude
_USUAL_WEIGHTS = np.array([*[1] * BANDS, 1, 1, 200, 200, 5])
_USUAL_WEIGHTS[CONTENT], _USUAL_WEIGHTS[AUDIENCE] = 3, 10
_LEAST_SIZE = 3.0  # over the root of the number of users
_WORTHWHILE = 0.005  # the share of the gain that a higher rank must add
_PAGE_PRIOR_USERS = 320
_FROM_LIKES = np.isin(range(PARTS), range(AUDIENCE.start, KIN))  # the others describe the items
_FIRST_TRUST, _TRUST_USERS = 0.2, 20  # in those parts, and the users that this guess counts as
_UNTESTED_TRUST = 0.5  # where nobody has a second page, as in compacted histories
_MOST_TRUST = 2
# What predicts one page best is too timid over a visit, where a miss also teaches something.
_BOLDNESS = 1.5


class Chooser:
    """Chooses the rank and the shrinkage by cross-validation, and fits the weights.

    Args:
        moments: The trials. Without any, the weights are the starting ones.
        start: Paces x parts: the starting weights.
        priors: The numbers of users that those may count as.
    """

    def __init__(self, moments: Moments | None, start: Floats, priors: tuple[int, ...]) -> None:
        self._start, self._priors, self.users, self._systems = start, priors, 0, None
        if moments is not None and len(moments.users):
            distinct, places = np.unique(moments.users, return_inverse=True)
            groups = [places % _GROUPS == one for one in range(_GROUPS)]
            self.users = len(distinct)
            self._systems = np.array([_normal_equations(moments, one) for one in groups])

    @staticmethod
    def for_ratings(moments: Moments | None, *, has_ratings: bool) -> "Chooser":
        """Short of real ratings, the trials are few and narrow, and may need far more shrinkage."""
        priors = _PRIOR_USERS[:1] if has_ratings else _PRIOR_USERS
        return Chooser(moments, starting_weights(has_ratings), priors)

    def rank(self) -> int:
        """Return the lowest rank that predicts nearly as well as any."""
        gains = np.array([self._gains(rank, _PRIOR_USERS[0]).sum() for rank in RANKS])
        return RANKS[np.argmax(gains >= gains.max() - _WORTHWHILE * abs(gains.max()))]

    def blends(self, rank: int) -> tuple[Blend, Blend]:
        """Return the weights, and those for evidence that comes without links.

        They are shrunk as far as the trials cannot show it to be worse, by a standard error.
        """
        gains = np.array([self._gains(rank, prior) for prior in self._priors])
        prior = self._priors[np.flatnonzero(_is_level(gains))[-1]]
        linked, plain = (self._used(rank, links=links) for links in (True, False))
        if self._systems is None:
            return Blend(self._start * linked), Blend(self._start * plain)
        system, ridge = self._systems.sum(axis=0), prior / self.users
        return Blend(self._solve(system, ridge, linked)), Blend(self._solve(system, ridge, plain))

    def _used(self, rank: int, *, links: bool) -> NDArray[np.bool_]:
        used = np.full(PARTS, links)
        used[: AUDIENCE.start] = True
        used[AUDIENCE] = np.array(AUDIENCE_BANDS[:-1]) < rank
        return used

    def _gains(self, rank: int, prior: float) -> Floats:
        """Return how much weights from the other groups lower each group's squared error."""
        gains, used = np.zeros(_GROUPS), self._used(rank, links=True)
        if self._systems is not None:
            for group, own in enumerate(self._systems):
                others = self._systems.sum(axis=0) - own
                weights = self._solve(others, prior / self.users, used).ravel()
                gains[group] = weights @ (2 * own[:, -1] - own[:, :-1] @ weights)
        return gains

    def _solve(self, system: Floats, ridge: float, used: NDArray[np.bool_]) -> Floats:
        # No link leads to a new item, so the factors must also do well alone.
        is_factor = np.tile(np.arange(len(used)) < BANDS, len(HALF_WAY))
        system = system * (1 + _UNLINKED_SHARE * np.outer(is_factor, [*is_factor, True]))
        weights = (self._start * used).ravel()
        sizes = np.sqrt(np.diag(system).clip(min=0))
        # A part that the trials hardly saw must not get a huge weight to make up for that.
        least = _LEAST_SIZE / np.sqrt(self.users) * sizes[0]
        sizes = np.maximum(sizes, least / np.tile(_USUAL_WEIGHTS, len(HALF_WAY)))
        free = np.flatnonzero(np.tile(used, len(HALF_WAY)) & (sizes > 0))
        scaled = system[np.ix_(free, free)] / np.outer(sizes[free], sizes[free])
        errors = (system[:, -1] - system[:, :-1] @ weights)[free] / sizes[free]
        weights[free] += np.linalg.solve(scaled + ridge * np.eye(len(free)), errors) / sizes[free]
        return weights.reshape(len(HALF_WAY), -1)


class PageChooser(Chooser):
    """Fits the weights to pages of traffic.

    A page holds only what an earlier model ranked highest, so it says little of the rest. The
    trials therefore set one multiple for all that was learnt from likes, which is near 0 where thin
    traffic is mostly noise, and move each single weight only part of the way.
    """

    def __init__(self, moments: Moments | None) -> None:
        start, trust = page_weights(), _UNTESTED_TRUST
        super().__init__(moments, start, (_PAGE_PRIOR_USERS,))
        if self._systems is not None:
            system = self._systems.sum(axis=0)
            learnt, known = (start * _FROM_LIKES).ravel(), (start * ~_FROM_LIKES).ravel()
            gain = learnt @ (system[:, -1] - system[:, :-1] @ known)
            best = np.clip(gain / (learnt @ system[:, :-1] @ learnt + 1e-30), 0, _MOST_TRUST)
            trust = (self.users * best + _TRUST_USERS * _FIRST_TRUST) / (self.users + _TRUST_USERS)
        self._start = start * np.where(_FROM_LIKES, _BOLDNESS * trust, 1)

    def rank(self) -> int:
        """Return the lowest rank that the trials cannot show to be worse, by a standard error."""
        ranks = RANKS[RANKS.index(PAGE_RANK) :]
        gains = np.array([self._gains(rank, _PAGE_PRIOR_USERS) for rank in ranks])
        return ranks[np.argmax(_is_level(gains))]

    def _used(self, rank: int, *, links: bool) -> NDArray[np.bool_]:
        # Within a page only the ratios of the weights matter, so popularity keeps its own.
        return super()._used(rank, links=links) & (np.arange(PARTS) > 0)


def _is_level(gains: Floats) -> NDArray[np.bool_]:
    """Take choices x groups, and flag the choices within a standard error of the best."""
    losses = gains[gains.sum(axis=1).argmax()] - gains
    return np.asarray(losses.mean(axis=1) <= losses.std(axis=1, ddof=1) / np.sqrt(_GROUPS))


def _normal_equations(moments: Moments, trials: NDArray[np.bool_]) -> Floats:
    """Return [A b], where the best weights solve A w = b."""
    pace, products = paces(moments.amounts[trials]), moments.products[trials]
    weighted = pace * moments.weights[trials, None]
    left = np.einsum("tp,tq,tab->paqb", weighted, pace, products[:, :, :-1], optimize=True)
    right = (weighted.T @ products[:, :, -1]).ravel()
    return np.column_stack([left.reshape(len(right), -1), right])
