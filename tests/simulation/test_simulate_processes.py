"""Threads, forks, Ctrl-C and memory. Most of these need a process of their own."""

import json
import os
import sys

import pytest

import conbandit as cb
from core.subjects import run_python

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
with_openmp = pytest.mark.skipif(not cb.info()["openmp"], reason="built without OpenMP")

START = """
import os, signal, sys, threading
import conbandit as cb
dataset = cb.datasets.synthetic(users=4, items=200, terms=20, dim=8)
"""

FORK = """
def run(threads=2):
    return cb.simulate(dataset, "conts-evoi", rounds=50, threads=threads)["conts-evoi"].regret[-1]

# Starts two threads in our OpenMP runtime, as a library that shares it would.
def run_another_library():
    import ctypes
    runtime = ctypes.CDLL(cb._core.__file__)  # Its libraries' names are found through it.
    nothing = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
    runtime.GOMP_parallel(nothing, None, 2, 0)

expected = run(threads=1)
{before}()
if (child := os.fork()) == 0:
    signal.alarm(60)  # a child that hangs is ended
    {after}()
    os._exit(int(run() != expected))
assert os.waitpid(child, 0)[1] == 0
assert run() == expected
"""


@on_linux
@pytest.mark.parametrize("llvm_handles_forks", ["TRUE", "FALSE"])  # scikit-learn sets FALSE.
def test_a_child_forked_after_a_threaded_run_can_run_too(llvm_handles_forks):
    script = START + FORK.format(before="run", after="run")
    run_python("-c", script, KMP_INIT_AT_FORK=llvm_handles_forks)


@on_linux
@with_openmp
@pytest.mark.parametrize(
    ("before", "after"), [("run_another_library", "run"), ("run", "run_another_library")]
)
def test_a_fork_between_two_users_of_openmp_hangs_neither(before, after):
    run_python("-c", START + FORK.format(before=before, after=after), KMP_INIT_AT_FORK=None)


# Each run would take hours. The timer's thread needs the GIL, so this also shows that it is free.
INTERRUPT = """
signal.signal(signal.SIGINT, signal.default_int_handler)
cb.simulate(dataset, "linucb", rounds=1)
talkative = cb.policy("conucb-evoi", schedule=cb.Schedule.linear(1e6))
for policy, threads in [("linucb", 1), ("linucb", 2), (talkative, 2)]:
    signal.alarm(60)
    threading.Timer(0.15, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        cb.simulate(dataset, policy, rounds=100_000, repeats=100_000, threads=threads)
    except KeyboardInterrupt:
        print("stopped")
print(cb.simulate(dataset, "linucb", rounds=7, threads=2)["linucb"].regret.size)
"""


@on_linux
def test_ctrl_c_stops_a_run_and_the_next_one_works():
    assert run_python("-c", START + INTERRUPT).split() == [b"stopped"] * 3 + [b"7"]


MEMORY = """
def peak():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024

def run(users):
    dataset = cb.datasets.synthetic(users=users, items=10, terms=2, dim=2)
    cb.simulate(dataset, "linucb", rounds=5000, pool=2, threads=2)

def offer(count):
    learner, rows = cb.Learner("lints", dim=8), dataset.catalog.item_vectors[:2]
    for _ in range(count):
        learner.recommend(rows)

run(2), offer(10)
before = peak()
run(600), offer(1_000_000)
print(peak() - before)
"""


@on_linux
def test_memory_grows_neither_with_users_times_rounds_nor_with_offers():
    # Keeping one double for each would take 24 MB and 8 MB.
    assert float(run_python("-c", START + MEMORY)) < 4


def default_threads(before_import="", after_import="", omp_num_threads=None):
    script = f"import os\n{before_import}\nimport conbandit\n{after_import}\n"
    script += "print(conbandit.info()['threads'])"
    return json.loads(run_python("-c", script, OMP_NUM_THREADS=omp_num_threads))


@on_linux
@with_openmp
def test_the_default_thread_count_follows_the_affinity_and_the_environment():
    narrow = "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert default_threads() == len(os.sched_getaffinity(0))
    assert default_threads(before_import=narrow) == 1
    assert default_threads(after_import=narrow) == 1
    assert default_threads(omp_num_threads="3") == 3
