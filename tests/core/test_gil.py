"""Which of a learner's calls let other Python threads run."""

import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest

import conbandit as cb

ROWS = np.random.default_rng(0).normal(size=(2000, 50))


@contextmanager
def no_switching():
    """A waiting thread gets the GIL only if the running one lets go of it."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)


def lets_others_run(call):
    call()  # a first call may import or load something
    gate, ran = threading.Lock(), []
    gate.acquire()
    other = threading.Thread(target=lambda: ran.append(gate.acquire()))
    with no_switching():
        other.start()
        gate.release()
        for _ in range(20_000):
            call()
            if ran:
                break
        let_go = bool(ran)
        other.join()
    return let_go


@pytest.mark.parametrize("name", ["linucb", "lints", "conucb"])
def test_a_small_step_keeps_the_gil(name):
    learner = cb.Learner(name, dim=50)
    assert not lets_others_run(partial(learner.recommend, ROWS[:50]))
    assert not lets_others_run(partial(learner.observe, ROWS[0], 1.0))


@pytest.mark.parametrize(("name", "dim"), [("ucb", 0), ("thompson", 0), ("linucb", 20)])
def test_a_small_step_among_arms_keeps_the_gil(name, dim):
    learner = cb.ArmLearner(name, arms=10, dim=dim)
    context = ROWS[0, :dim] if dim else None
    assert not lets_others_run(partial(learner.recommend, context))
    assert not lets_others_run(partial(learner.observe, 0, 1.0, context))


def test_asking_lets_go_only_when_a_question_is_due():
    learner = cb.Learner(cb.policy("conucb-evoi", opening=1), dim=50, terms=ROWS[:100])
    ask = partial(learner.ask, ROWS[:50])
    assert lets_others_run(ask)
    while question := ask():
        learner.answer(question, 1.0)
    assert not lets_others_run(ask)


def test_larger_work_lets_go():
    learner, wide = cb.Learner("linucb", dim=50), cb.Learner("linucb", dim=200)
    assert lets_others_run(partial(learner.recommend, ROWS))
    assert lets_others_run(partial(learner.observe, ROWS, np.ones(len(ROWS))))
    assert lets_others_run(partial(wide.observe, ROWS[:4].ravel(), 1.0))
    many_arms = cb.ArmLearner("thompson", arms=5000)
    assert lets_others_run(many_arms.recommend)
    assert lets_others_run(partial(many_arms.observe, 4999, 1.0))


@pytest.mark.parametrize("name", ["glm-ucb", "gp-ucb", "neural-ucb"])
def test_a_belief_that_trains_or_grows_lets_go(name):
    assert lets_others_run(partial(cb.Learner(name, dim=50).recommend, ROWS[:50]))


def test_a_small_step_waits_for_a_question_function_without_blocking_it():
    inside, stepping = threading.Event(), threading.Event()

    def rule(_):
        inside.set()
        stepping.wait()  # to return, it needs the GIL again, while it holds the learner's lock
        return 2

    policy = cb.policy("linucb", question=rule, opening=1)
    learner = cb.Learner(policy, dim=50, terms=ROWS[:3])
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(learner.ask, ROWS[:5])
        inside.wait()
        stepping.set()
        learner.observe(ROWS[0], 1.0)
        assert asked.result().index == 2
    assert learner.observations == 1


def test_a_call_that_only_waits_for_the_gil_does_not_make_steps_let_go():
    # Otherwise two threads that step would keep each other letting go.
    learner, scored, stop = cb.Learner("linucb", dim=50), [], []
    step = partial(cb.Learner("linucb", dim=50).recommend, ROWS[:50])

    def score():
        while not stop:
            scored.append(learner.scores(ROWS)[0])

    def keeps_the_gil():
        end = time.monotonic() + 0.02
        while time.monotonic() < end:  # lets the other thread leave the core
            pass
        before = len(scored)
        for _ in range(2000):
            step()
        return len(scored) == before

    with no_switching(), ThreadPoolExecutor(1) as pool:
        pool.submit(score)
        try:
            while not scored:
                time.sleep(0.001)
            assert any(keeps_the_gil() for _ in range(10))
        finally:
            stop.append(True)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_forgets_the_calls_of_threads_that_it_lacks():
    inside, forked = threading.Event(), threading.Event()

    def rule(_):
        inside.set()
        forked.wait()

    asking = cb.Learner(cb.policy("linucb", question=rule, opening=1), dim=50, terms=ROWS[:3])
    step = partial(cb.Learner("linucb", dim=50).recommend, ROWS[:50])
    with ThreadPoolExecutor(1) as pool:
        pool.submit(asking.ask, ROWS[:5])
        inside.wait()
        if (child := os.fork()) == 0:
            try:
                os._exit(int(lets_others_run(step)))
            finally:
                os._exit(2)
        forked.set()
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("arms", [False, True])
def test_small_steps_and_long_calls_take_turns(arms):
    many = np.tile(ROWS[0], (20_000, 1))
    ones, zeros = np.ones(len(many)), np.zeros(len(many), dtype=int)

    def train(map_over):
        learner = cb.ArmLearner("linucb", arms=1, dim=50) if arms else cb.Learner("linucb", dim=50)
        batch, one = (
            ((zeros, ones, many), (0, 1.0, many[0])) if arms else ((many, ones), (many[0], 1.0))
        )
        calls = ([batch] + [one] * 50) * 4
        list(map_over(lambda arguments: learner.observe(*arguments), calls))
        return learner.to_bytes()

    with ThreadPoolExecutor(2) as pool:
        assert train(pool.map) == train(map)
