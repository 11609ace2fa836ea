"""How the time of `simulate` changes with threads and with the size of the problem."""

import dataclasses

import numpy as np
import pytest

import conbandit as cb
from harness import at_least, at_most
from workloads import first_users, simulation

pytestmark = pytest.mark.section("Scaling: a whole call of `simulate`", order=60)

SIZES = {"users": 10, "rounds": 4000, "items": 5000, "terms": 1000}


def whole_call(work):
    return dataclasses.replace(work, units=1)


@pytest.mark.parametrize("policy", ["linucb", "conts-evoi"])
def test_two_threads(table, paper, policy):
    if cb.info()["threads"] < 2:
        pytest.skip("two threads need two cores and OpenMP")
    dataset = first_users(paper, 64)
    runs = [whole_call(simulation(dataset, policy, threads=n)) for n in (2, 1)]
    two, one = table.time(*runs, repeats=15)
    for result in two.results:
        for name in ("final_regret", "summed_error", "regret", "error"):
            np.testing.assert_array_equal(getattr(result, name), getattr(one.results[0], name))
    label = f"`{policy}`, two threads against one"
    table.speedup(label, two, one, target=at_least(1.8), note="identical results")


@pytest.mark.parametrize("size", SIZES)
def test_ten_times(table, size):
    def work(rounds, **sizes):
        dataset = cb.datasets.synthetic(seed=0, **sizes)
        return whole_call(simulation(dataset, "conucb-evoi", rounds=rounds))

    larger = SIZES | {size: 10 * SIZES[size]}
    large, small = table.time(work(**larger), work(**SIZES), repeats=9, cpu=True)
    label = f"`conucb-evoi`, time for ten times the {size}"
    note = f"{larger[size]:,} against {SIZES[size]:,}"
    table.slowdown(label, large, small, target=at_most(11), note=note)
