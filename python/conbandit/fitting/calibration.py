"""From a score to the chance of a like, by logistic regression on held-out users."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from conbandit.fitting.blend import Blend, scores_of
from conbandit.fitting.factors import Factors, Floats
from conbandit.fitting.links import Links
from conbandit.fitting.trials import Trials

# These weights make the odds of a like the score itself.
UNCALIBRATED = np.array([0.0, 1.0, 1.0, 0.0, 0.0, 0.0])

_SAMPLED = 20  # of each trial's best items, and of its others
_RIDGE = 3.0
_LEAST_SLOPE = 0.1


def outcomes(
    factors: Factors,
    neighbours: Links,
    trials: Trials,
    blend: Blend,
    rank: int,
    random: np.random.Generator,
) -> Floats:
    """Return rows of `_inputs` and whether the item was liked, mostly for items that rank high."""
    if trials.shown is None:
        trials = trials.with_strangers()
    hidden, lengths, losses = trials.hidden, trials.lengths, trials.losses
    rows = []
    for some, judged, scores in scores_of(factors, neighbours, trials, blend, rank):
        if trials.shown is None:
            count = min(_SAMPLED, len(judged))
            best = np.argpartition(scores, -count, axis=1)[:, -count:]
            items = np.hstack([best, random.integers(len(judged), size=best.shape)])
            trial, place = np.nonzero(np.isfinite(np.take_along_axis(scores, items, axis=1)))
            item = items[trial, place]
        else:
            trial, item = np.nonzero(trials.shown[some][:, judged].toarray())
        history = lengths[some][trial], losses[some][trial]
        inputs = _inputs(scores[trial, item], *history, factors.least_popularity)
        rows.append(np.column_stack([*inputs, hidden[some][:, judged].toarray()[trial, item]]))
    return np.concatenate(rows)


def _inputs(
    scores: Floats, likes: NDArray[np.integer], ignored: Floats, least_popularity: float
) -> list[Floats]:
    """Return what the log odds of a like are linear in. Low and high scores have a slope each."""
    scores = np.maximum(scores, least_popularity / 2)
    low, high = np.log(scores / (1 + scores)), np.log1p(scores)
    return [np.ones(len(scores)), low, high, np.log1p(likes), 1 / (1 + likes), np.log1p(ignored)]


def calibrate(rows: Floats) -> Floats:
    """Fit the weights to `outcomes`, so that a higher score always means a higher chance."""
    inputs, liked = rows[:, :-1], rows[:, -1]

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, step = inputs @ weights, weights - UNCALIBRATED
        value = -log_expit(-logits).sum() - logits @ liked + _RIDGE * step @ step / 2
        return value / len(rows), (inputs.T @ (expit(logits) - liked) + _RIDGE * step) / len(rows)

    free, rising = (None, None), (_LEAST_SLOPE, None)
    bounds = [free, rising, rising, free, free, free]
    return np.asarray(minimize(loss, UNCALIBRATED, jac=True, method="L-BFGS-B", bounds=bounds).x)
