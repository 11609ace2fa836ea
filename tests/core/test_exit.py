"""A program ends cleanly while its daemon threads are in the core."""

import subprocess
import sys

import pytest

PROGRAM = """
import threading, time
import numpy as np
import conbandit as cb

rows = np.random.default_rng(0).normal(size=(2000, 20))
dataset = cb.Dataset(cb.Catalog(rows, rows[:30]), rows[:4])
learner = cb.Learner("linucb", dim=20)
served = cb.Recommender(cb.Model(dataset.catalog), clock=lambda: time.sleep(0.001) or 0.0)
napping = cb.policy("linucb", question=lambda _: time.sleep(0.001) or 0, opening=1)
cb.simulate(dataset, "linucb", rounds=1, progress=False)  # imports what it needs

class Naps:
    def __init__(self, **_): pass
    def recommend(self, candidates): return time.sleep(0.001) or 0
    def observe(self, features, reward): pass

def work():
    while True:
        started.set()
        {call}

class Lingers:
    # Holds the interpreter half ended, until the thread has asked for the GIL.
    def __del__(self, sleep=time.sleep):
        sleep(0.15)

started = threading.Event()
threading.Thread(target=work, daemon=True).start()
started.wait()
time.sleep(0.05)
time.lingers = Lingers()
"""


@pytest.mark.parametrize(
    "call",
    [
        "learner.recommend(rows)",
        "learner.round",
        "cb.Learner(napping, dim=20, terms=rows[:3]).ask(rows)",
        "served.recommend('user')",
        "cb.simulate(dataset, 'linucb', rounds=10**6, threads=2, progress=False)",
        "cb.simulate(dataset, {'naps': Naps}, threads=2, progress=False)",
    ],
)
def test_a_daemon_thread_does_not_abort_the_exit(call):
    # The development mode stops at any object that is freed without the GIL.
    command = [sys.executable, "-X", "dev", "-c", PROGRAM.format(call=call)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
