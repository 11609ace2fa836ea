"""Memory, as the operating system counts it."""

import sys

import pytest

import conbandit as cb
from harness import at_most
from harness.rows import quantity
from memory import probe

pytestmark = pytest.mark.section("Memory", order=65)


@pytest.mark.parametrize("policy", ["linucb", "conucb-evoi"])
def test_memory_per_thread(table, policy):
    if not cb.info()["openmp"]:
        pytest.skip("memory per thread needs OpenMP")
    items, dim, threads = 100_000, 50, 16
    many, one = (probe("resident", policy, count, items, dim) for count in (threads, 1))
    measured, allowed = (many - one) / (threads - 1), 8 * (dim**2 + items)
    table.figure(
        f"`{policy}`, each thread against d² + items doubles",
        measured / allowed,
        "x",
        target=at_most(1.5),
        ours=quantity(measured / 1e3, "kB"),
        against=quantity(allowed / 1e3, "kB"),
        note=f"{items:,} items, from 1 thread to {threads}",
    )


def test_default_run(table):
    peak = probe("peak", sys.executable, "-m", "conbandit", "run")
    table.figure("Peak of `conbandit run`", peak / 1e6, "MB", target=at_most(500))
