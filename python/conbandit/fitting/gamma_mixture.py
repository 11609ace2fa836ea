"""A prior over a Poisson rate, as a multiple of the rate that was expected."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from conbandit.fitting.exposure import Floats

_MEANS = np.exp2(np.arange(-3, 6, dtype=np.float64))
_SHAPE = 5.0  # Such Gammas just overlap their neighbours.
_TAIL = 4  # Student's degrees of freedom
_USUAL_LOGS = np.array([-0.2, -0.5])  # of the centre and of the width
_FIRMNESS = 2.0  # of those two


@dataclass(frozen=True)
class GammaMixture:
    """Gammas of one shape, whose means average 1. By default there is only one.

    Attributes:
        shape: The number of likes that each counts as.
        means: Each one's mean.
        weights: Each one's share.
    """

    shape: float
    means: Floats = field(default_factory=lambda: np.ones(1))
    weights: Floats = field(default_factory=lambda: np.ones(1))

    def posterior(self, likes: Floats, expected: Floats) -> tuple[Floats, Floats]:
        """Return each item's mean multiple, and the standard deviation of its logarithm."""
        shares = softmax(self.log_likelihoods(likes, expected) + np.log(self.weights), axis=1)
        means = (self.shape + likes)[:, None] / (self.shape / self.means + expected[:, None])
        mean = (shares * means).sum(axis=1)
        square = (shares * means**2).sum(axis=1) * (1 + 1 / (self.shape + likes))
        return mean, np.sqrt(np.log(square / mean**2))

    def log_likelihoods(self, likes: Floats, expected: Floats) -> Floats:
        """Return items x Gammas, each item's apart from a constant."""
        rates = self.shape / self.means
        totals = (self.shape + likes)[:, None] * np.log(rates + expected[:, None])
        return np.asarray(self.shape * np.log(rates) - totals)


def fit_heavy_tail(likes: Floats, expected: Floats, most: float) -> tuple[float, GammaMixture]:
    """Fit a mixture whose logarithm follows Student's t, with no mean above `most`.

    Returns the mean multiple, and the mixture of the multiples of that.
    """
    means: Floats = _MEANS[max(most, 1) >= _MEANS]
    likelihoods = softmax(GammaMixture(_SHAPE, means).log_likelihoods(likes, expected), axis=1)

    def weights_of(logs: Floats) -> Floats:
        distances = (np.log(means) - logs[0]) / np.exp(logs[1])
        return np.asarray(softmax(-(_TAIL + 1) / 2 * np.log1p(distances**2 / _TAIL)))

    def loss(logs: Floats) -> float:
        step = logs - _USUAL_LOGS
        return float(_FIRMNESS * step @ step - np.log(likelihoods @ weights_of(logs)).sum())

    weights = weights_of(minimize(loss, _USUAL_LOGS, bounds=[(-3, 3), (-1.5, 1.5)]).x)
    mean = float(weights @ means)
    return mean, GammaMixture(_SHAPE, means / mean, weights)
