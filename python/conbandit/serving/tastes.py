"""What `fit` learns beside the vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, kw_only=True, eq=False)
class Tastes:
    """The twin of C++'s `Tastes`. docs/formats/model.md gives each field's meaning."""

    content_dim: int
    least_popularity: float
    high_popularity: float
    smoothing: float
    gains: NDArray[np.float64]
    plain_gains: NDArray[np.float64]
    calibration: NDArray[np.float64]
    link_starts: NDArray[np.int64]
    link_targets: NDArray[np.int32]
    link_weights: NDArray[np.float32]
    stated: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    term_shares: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    doubts: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    giving_way: float = 0.0
    new_doubt: float = 0.0
    trial_share: float = 0.1
    attributes: Sequence[tuple[str, str, float, float]] = ()
    attribute_shifts: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    attribute_likes: float = 3.0
    placing: bytes = b""
