"""The leading singular vectors of a large matrix."""

import numpy as np
from scipy.linalg import qr
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator

from conbandit.serving.placer import Singles

_POWER_STEPS = 4
_ROUNDING = 1e-5


def leading_directions(
    matrix: "csr_array[np.float32] | LinearOperator[np.float32] | Singles",
    count: int,
    random: np.random.Generator,
) -> tuple[Singles, Singles]:
    """Return right singular vectors and squared singular values, by subspace iteration."""
    width = min(count + 16, *matrix.shape)
    if not (count and width):
        return np.zeros((matrix.shape[1], 0), dtype=np.float32), np.zeros(0, dtype=np.float32)
    # The iteration runs on the shorter side, where it costs least to keep the vectors apart.
    is_wide = matrix.shape[0] < matrix.shape[1]
    tall = matrix.T if is_wide else matrix
    basis = random.standard_normal((tall.shape[1], width), dtype=np.float32)
    for _ in range(_POWER_STEPS):
        basis = qr(tall.T @ (tall @ basis), mode="economic", check_finite=False)[0]
    scores = tall @ basis
    variances, turns = np.linalg.eigh(scores.T @ scores)
    kept = np.flatnonzero(variances > _ROUNDING * variances[-1])[::-1][:count]
    turns, variances = turns[:, kept], variances[kept]
    return scores @ (turns / np.sqrt(variances)) if is_wide else basis @ turns, variances
