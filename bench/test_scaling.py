"""How the time of `simulate` changes with threads and with the size of the problem."""

import dataclasses
import multiprocessing
import time

import numpy as np
import pytest

import conbandit as cb
from harness import Work, at_least, at_most
from workloads import first_users, simulation

pytestmark = pytest.mark.section("Scaling: a whole call of `simulate`", order=60)

SIZES = {"users": 10, "rounds": 4000, "items": 5000, "terms": 1000}


def whole_call(work):
    return dataclasses.replace(work, units=1)


def seconds_for(dataset, policy):
    start = time.perf_counter()
    cb.simulate(dataset, [policy], rounds=4000, pool=50, threads=1, progress=False)
    return time.perf_counter() - start


@pytest.mark.parametrize("policy", ["linucb", "conts-evoi"])
def test_two_threads(table, paper, policy):
    if cb.info()["threads"] < 2:
        pytest.skip("two threads need two cores and OpenMP")
    dataset = first_users(paper, 64)
    runs = [whole_call(simulation(dataset, policy, threads=n)) for n in (2, 1)]
    halves = [(first_users(paper, 32), policy)] * 2
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        control = Work(lambda: pool.starmap(seconds_for, halves, chunksize=1), 1)
        two, one, apart = table.time(*runs, control, repeats=25)
    for result in two.results:
        for name in ("final_regret", "summed_error", "regret", "error"):
            np.testing.assert_array_equal(getattr(result, name), getattr(one.results[0], name))
    label = f"`{policy}`, two threads against one"
    table.speedup(label, two, one, target=at_least(1.8), note="identical results")

    # What the machine gives two runs that share nothing and never wait for each other.
    rates = np.sum(0.5 / np.array(apart.results), axis=1)
    label = f"`{policy}`, two separate processes against one"
    table.figure(label, np.median(rates * one.samples), "x", note="the machine's own limit")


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
