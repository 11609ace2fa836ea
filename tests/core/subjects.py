"""One way to drive any policy, whether it needs a `Learner` or an `ArmLearner`.

Rewards and answers are 0 or 1, which every policy takes.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import conbandit as cb

DIM, OPTIONS = 5, 6
TERMS = np.random.default_rng(0).normal(size=(11, DIM)) / np.sqrt(DIM)


class Shared:
    """One model for all items. A round's input is a row of features for each candidate."""

    def __init__(self, policy, *, dim=DIM, options=OPTIONS, seed=0):
        self.learner = cb.Learner(policy, dim=dim, terms=np.resize(TERMS, (11, dim)), seed=seed)
        self.dim, self.options = dim, options

    def shown(self, rows):
        return rows

    def converse(self, rows):
        asked = []
        while (question := self.learner.ask(rows)) is not None:
            self.learner.answer(question, question.vector[0] > 0)
            asked.append(question.index)
        return asked

    def observe(self, option, reward, rows):
        self.learner.observe(rows[option], reward)

    def observe_often(self, times, option, reward, rows):
        self.learner.observe([rows[option]] * times, [reward] * times)

    def recommend(self, rows, k=1):
        return self.learner.recommend(self.shown(rows), k=k)

    def scores(self, rows):
        return self.learner.scores(self.shown(rows))

    def play(self, rounds, *, start=0, change=lambda rows: rows, look=lambda rows: None):
        """Return all that it asks and recommends, in rounds that depend on their number alone."""
        trace = []
        for number in range(start, start + rounds):
            rng = np.random.default_rng(number)
            rows = change(rng.integers(-2, 3, size=(self.options, self.dim)).astype(float))
            look(rows)
            trace += self.converse(rows)
            look(rows)
            option = int(self.recommend(rows)[0])
            look(rows)
            self.observe(option, float(rng.random() < 0.3 + 0.4 * (rows[option, 0] > 0)), rows)
            trace.append(option)
        return trace


class PerArm(Shared):
    """One model for each arm. The first row is the context, if the policy reads one."""

    def __init__(self, policy, *, dim=DIM, options=OPTIONS, seed=0):
        self.dim, self.options = dim, options
        self.reads_features = not accepts(cb.ArmLearner, policy, arms=options, dim=0)
        self.learner = cb.ArmLearner(policy, arms=options, dim=dim * self.reads_features, seed=seed)

    def shown(self, rows):
        return rows[0] if self.reads_features else None

    def converse(self, rows):
        return []

    def observe(self, option, reward, rows):
        self.learner.observe(option, reward, self.shown(rows))

    def observe_often(self, times, option, reward, rows):
        contexts = [rows[0]] * times if self.reads_features else None
        self.learner.observe([option] * times, [reward] * times, contexts)


def accepts(make, *arguments, **options):
    try:
        make(*arguments, **options)
    except ValueError:
        return False
    return True


def is_shared(policy):
    return accepts(cb.Learner, policy, dim=DIM)


def subject(policy, **options):
    return (Shared if is_shared(policy) else PerArm)(policy, **options)


def names_where(**settings):
    """The policies with one shared model whose defaults include these settings."""
    return [
        name
        for name in cb.policy_names()
        if is_shared(name) and settings.items() <= cb.policy(name).settings.items()
    ]


def run_python(*arguments, stdin=b"", **variables):
    """Run a new interpreter that can import the tests, and return what it printed."""
    path = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, path))} | variables
    done = subprocess.run(
        [sys.executable, *arguments],
        input=stdin,
        capture_output=True,
        env={name: value for name, value in environment.items() if value is not None},
        timeout=600,
    )
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
    return done.stdout
