"""Each item's neighbours: the items that the same people like, or that are described alike."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from conbandit._core import link_sums, pair_products, strongest_overlaps
from conbandit.fitting.exposure import likes_by_item
from conbandit.fitting.factors import Factors, Floats, Singles

NEIGHBOURS = 64
FEATURES = 5  # the last is that of kin

EXPLAINING_FACTORS = 64
# An item that few were shown was mostly shown to the likers of its neighbours, so it lacks fewer
# of their likes than of everyone's.
_MOST_STRETCH = 2.0
_KIN = 16
# A feature that more items have, in number or as a share, is left to the content factors.
_MOST_KIN, _KIN_SHARE = 100, 0.1
_STEPS = 20  # between which progress is shown, and Ctrl-C is heard


@dataclass(frozen=True)
class Links:
    """Item j's links are those from `starts[j]` to `starts[j + 1]`, by rising target.

    `weights` has a row for each link.
    """

    starts: NDArray[np.int64]
    targets: NDArray[np.int32]
    weights: Singles

    @property
    def sources(self) -> NDArray[np.intp]:
        """The item that each link starts from."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def sums(self, histories: "csr_array[np.float32]", items: NDArray[np.integer]) -> Singles:
        """Return histories x the weights' columns x these items: what the links lead to."""
        places = np.full(len(self.starts) - 1, -1, dtype=np.int32)
        places[items] = np.arange(len(items))
        return link_sums(histories, self.starts, self.targets, self.weights, places, len(items))

    def blended(self, weights: Floats) -> "Links":
        """Return links with a column for each row of `weights`, which mixes the present ones."""
        return Links(self.starts, self.targets, self.weights @ weights.T.astype(np.float32))

    def where(self, kept: NDArray[np.bool_]) -> "Links":
        """Keep these links."""
        places = np.flatnonzero(kept)
        return Links(np.searchsorted(places, self.starts), self.targets[kept], self.weights[kept])

    def __add__(self, other: "Links") -> "Links":
        if not len(other.targets):
            return self
        items = len(self.starts) - 1
        keys = np.concatenate([one.sources * items + one.targets for one in (self, other)])
        keys, places = np.unique(keys, return_inverse=True)
        weights = np.zeros((len(keys), self.weights.shape[1]), dtype=np.float32)
        weights[places[: len(self.targets)]] = self.weights
        weights[places[len(self.targets) :]] += other.weights
        starts = np.searchsorted(keys, np.arange(items + 1) * items)
        return Links(starts, (keys % items).astype(np.int32), weights)


def find_neighbours(
    factors: Factors,
    sources: NDArray[np.integer],
    kin: "csr_array[np.float32] | None",
    advance: Callable[[float], None] = lambda share: None,
    most_stretch: float = _MOST_STRETCH,
) -> Links:
    """Link each of these items, given in rising order, to the items that overlap it most.

    The weights are the `FEATURES` of which a link's weight is a learnt blend:

    0. The share of the item's likers who like the neighbour.
    2. The part of that which the leading directions do not explain, squared. It is large for the
       volumes of a series, and near zero for two bestsellers.
    1 and 3. Those two, times the cosine of the items' contents.
    4. The neighbour's popularity, times the items' cosine in `kin`.
    """
    found = _strongest(factors.balanced, sources, NEIGHBOURS, advance)
    directions = factors.directions[:, :EXPLAINING_FACTORS]
    explained = factors.explained[:EXPLAINING_FACTORS]
    surplus = found.data - pair_products(found, directions * explained, directions)
    likeness = pair_products(found, factors.content, factors.content)
    ratio = (factors.scales * factors.stretch.clip(max=most_stretch))[found.indices]
    ratio /= np.repeat(factors.scales**3, np.diff(found.indptr))
    features = np.zeros((found.nnz, FEATURES), dtype=np.float32)
    for column, strength in ((0, found.data), (2, surplus * abs(surplus))):
        features[:, column] = strength * ratio
        features[:, column + 1] = features[:, column] * likeness
    links = Links(found.indptr.astype(np.int64), found.indices.astype(np.int32), features)
    if kin is None:
        return links
    features = np.zeros((kin.nnz, FEATURES), dtype=np.float32)
    features[:, -1] = kin.data * factors.popularity[kin.indices]
    return links + Links(kin.indptr.astype(np.int64), kin.indices.astype(np.int32), features)


def find_kin(marks: "csr_array[np.float32]") -> "csr_array[np.float32]":
    """Return items x items: the largest cosines that come from rare features, such as an author."""
    sizes = likes_by_item(marks)
    most = min(_MOST_KIN, max(_KIN_SHARE * marks.shape[0], 2))
    rare = marks[:, np.flatnonzero((sizes > 1) & (sizes <= most))]
    sources = np.flatnonzero(np.diff(rare.indptr))
    return _strongest(csr_array(rare.T), sources, _KIN, lambda share: None)


def _strongest(
    matrix: "csr_array[np.float32]",
    sources: NDArray[np.integer],
    count: int,
    advance: Callable[[float], None],
) -> "csr_array[np.float32]":
    """Return the `count` largest entries off the diagonal, in these rows of matrix' @ matrix."""
    transposed, blocks = csr_array(matrix.T), []
    for done, some in enumerate(np.array_split(sources, _STEPS), 1):
        blocks.append(strongest_overlaps(transposed, matrix, some, count))
        advance(done / _STEPS)
    sizes, targets, overlap = map(np.concatenate, zip(*blocks, strict=True))
    counts = np.zeros(matrix.shape[1] + 1, dtype=np.int64)
    counts[sources + 1] = sizes
    return csr_array((overlap, targets, np.cumsum(counts)), shape=(matrix.shape[1],) * 2)
