"""The rules of a round, and what a `Learner` refuses."""

import weakref

import numpy as np
import pytest

import conbandit as cb

ITEMS = np.array([[1.0, 0, 0], [0, 1, 0], [0.6, 0, 0.8]])
TERMS = np.eye(3)


def asking(name="conucb-evoi", *, terms=TERMS, seed=0, **settings):
    return cb.Learner(cb.policy(name, opening=2, **settings), dim=3, terms=terms, seed=seed)


def test_asking_again_returns_the_same_question():
    learner = asking()
    first, again = learner.ask(ITEMS), learner.ask(ITEMS[:1])
    assert first == again
    np.testing.assert_array_equal(first.vector, again.vector)
    learner.answer(again, 1)
    assert learner.ask(ITEMS).number == 2


def test_questions_that_were_not_asked_lapse():
    learner = asking()
    learner.recommend(ITEMS)
    assert learner.round == 2
    assert learner.ask(ITEMS) is None


def test_a_late_answer_counts_until_another_question_is_asked():
    learner = asking("conlinucb-mcr")
    question = learner.ask(ITEMS)
    learner.recommend(ITEMS)
    learner.answer(question, 3)
    np.testing.assert_allclose(learner.mean, 2 * TERMS[question.index])


def test_only_the_open_question_can_be_answered():
    learner = asking(schedule=cb.Schedule.linear(1))
    answered = learner.ask(ITEMS)
    learner.answer(answered, 1)
    passed_over = learner.ask(ITEMS)
    learner.recommend(ITEMS)
    learner.ask(ITEMS)
    before = learner.to_bytes()
    for question in (answered, passed_over, asking(seed=1).ask(ITEMS), None, 0):
        with pytest.raises(ValueError, match="question"):
            learner.answer(question, 1)
    assert learner.to_bytes() == before


def test_a_skipped_question_teaches_nothing_and_is_spent():
    learner = asking()
    for _ in range(2):
        learner.answer(learner.ask(ITEMS), None)
    assert learner.ask(ITEMS) is None
    assert not learner.mean.any()


@pytest.mark.parametrize("terms", [None, [], np.empty((0, 3))], ids=repr)
@pytest.mark.parametrize("name", ["conucb-evoi", "conlinucb-bs", "conucb"])
def test_without_terms_nothing_is_asked(name, terms):
    assert asking(name, terms=terms).ask(ITEMS) is None


def test_terms_that_are_all_zero_have_no_spanner():
    assert asking("conlinucb-bs", terms=np.zeros((2, 3))).ask(ITEMS) is None


def test_a_question_names_its_term():
    names = ["jazz", "007", "日本\0"]
    catalog = cb.Catalog(ITEMS, TERMS, term_names=names)
    policy = cb.policy("conucb", opening=1)
    for options in ({"terms": catalog}, {"terms": TERMS, "term_names": names}):
        stored = cb.Learner(policy, dim=3, **options).to_bytes()
        assert cb.Learner.from_bytes(stored).ask(TERMS[2:]).term == names[2]
    assert cb.Learner(policy, dim=3, terms=TERMS).ask(TERMS[2:]).term == 2


def test_the_terms_are_copied():
    terms = TERMS.copy()
    learner = asking("conucb", terms=terms)
    terms[:] = np.nan
    assert np.isfinite(learner.ask(ITEMS).vector).all()


def test_rounds_and_observations_are_counted_apart():
    learner = asking()
    learner.answer(learner.ask(ITEMS), 1)
    learner.observe(ITEMS, [1, 0, 1])
    learner.observe([], [])
    assert (learner.round, learner.observations, learner.dim) == (1, 3, 3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda learner: learner.recommend(ITEMS[:, :2]), "candidates must have 3 values"),
        (lambda learner: learner.recommend(None), "candidates"),
        (lambda learner: learner.recommend(ITEMS[0]), "candidates must be a matrix"),
        (lambda learner: learner.recommend(ITEMS[None]), "candidates must be a matrix"),
        (lambda learner: learner.recommend([[1, 2, 3], [1]]), "candidates must be real"),
        (lambda learner: learner.recommend(ITEMS.astype(str)), "candidates must be real"),
        (lambda learner: learner.recommend(ITEMS * 1j), "candidates must be real"),
        (lambda learner: learner.recommend(ITEMS * 2e30), r"at most 1e\+30.*row 0, column 0"),
        (lambda learner: learner.recommend(ITEMS, k=0), "k must be"),
        (lambda learner: learner.recommend(ITEMS, k=-1), "k must be"),
        (lambda learner: learner.recommend(ITEMS, k=1.5), "k must be"),
        (lambda learner: learner.ask(ITEMS[:, :2]), "candidates must have 3 values"),
        (lambda learner: learner.observe(ITEMS, 1), "1 rewards for 3 rows"),
        (lambda learner: learner.observe(ITEMS, ITEMS), "reward must be a number or a vector"),
        (lambda learner: learner.observe(ITEMS[0], "1"), "reward must be real"),
        (lambda learner: learner.observe(ITEMS[0], None), "reward must be real"),
        (lambda learner: learner.observe(ITEMS[0], 2e100), r"reward .* at most 1e\+100"),
    ],
)
def test_a_bad_call_names_its_cause_and_changes_nothing(call, cause):
    learner = asking()
    with pytest.raises(ValueError, match=cause):
        call(learner)
    assert learner.to_bytes() == asking().to_bytes()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"dim": 0}, "dim must be at least 1"),
        ({"dim": 10**9}, "dim must be from . to 4096"),
        ({"dim": 3.0}, "dim must be a whole number"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"seed": 2**64}, "seed must be a whole number"),
        ({"terms": np.eye(2)}, "terms must have 3 values"),
        ({"terms": TERMS * np.nan}, "terms must be finite"),
        ({"terms": TERMS, "term_names": ["a"]}, "1 names for 3 terms"),
        ({"terms": TERMS, "term_names": "abc"}, "term_names must be a list"),
        ({"items": ITEMS * np.nan}, "items must be finite"),
        ({"policy": 7}, "a policy is a name"),
        ({"policy": cb.policy("lints", prior=cb.Prior([0], [[1]]))}, "prior has 1 dim"),
    ],
)
def test_a_bad_learner_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        cb.Learner(**{"policy": "conucb", "dim": 3, **options})


@pytest.mark.parametrize(
    ("rewards", "cause"),
    [
        (np.ma.array([1.0, -999.0], mask=[0, 1]), "masked"),
        (np.array(["1", "2"], dtype=object), "real numbers"),
    ],
)
def test_what_only_looks_like_numbers_is_refused(rewards, cause):
    learner = cb.Learner("linucb", dim=2)
    with pytest.raises(ValueError, match=cause):
        learner.observe(np.eye(2), rewards)
    assert learner.observations == 0


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1.01e30, -1e200])
@pytest.mark.parametrize(
    "policy",
    ["linucb", "lints", "conucb", cb.policy("linucb", choice="epsilon-greedy", epsilon=1)],
    ids=str,
)
def test_a_bad_value_is_found_wherever_it_stands(policy, value):
    learner = cb.Learner(policy, dim=11)
    before = learner.to_bytes()
    for row, column in np.ndindex(19, 11):
        rows = np.ones((19, 11))
        rows[row, column] = value
        with pytest.raises(ValueError, match=f"candidates .* row {row}, column {column} is"):
            learner.recommend(rows)
    assert learner.to_bytes() == before
    assert len(learner.recommend(np.full((19, 11), 1e30))) == 1


@pytest.mark.parametrize("gap", [2, 63, 64, 65, 66, 129])
def test_a_question_after_a_long_silence_comes_on_time(gap):
    schedule = cb.Schedule.cumulative([round // gap for round in range(1, 400)])
    learner = cb.Learner(cb.policy("conucb", schedule=schedule), dim=3, terms=TERMS)
    asked = []
    for round in range(1, 400):
        if learner.ask(ITEMS) is not None:
            asked.append(round)
        learner.recommend(ITEMS)
    assert asked == list(range(gap, 400, gap))


def test_a_learner_that_is_dropped_is_freed():
    learner = asking()
    learner.observe(ITEMS[learner.recommend(ITEMS)[0]], 1.0)
    native = weakref.ref(learner._native)
    del learner
    assert native() is None


def test_opening_questions_round_no_later_one_away():
    schedule = cb.Schedule.cumulative([0, 1 - 2e-15, 1])
    learner = cb.Learner(cb.policy("conucb", schedule=schedule, opening=40), dim=3, terms=TERMS)
    learner.recommend(ITEMS)
    learner.recommend(ITEMS)
    assert learner.ask(ITEMS) is not None


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
def test_an_interruption_is_not_blamed_on_the_value(error):
    class Interrupted:
        def __array__(self, dtype=None, copy=None):
            raise error

        def __index__(self):
            raise error

    with pytest.raises(error):
        asking().recommend(Interrupted())
    with pytest.raises(error):
        asking().recommend(ITEMS, k=Interrupted())
    with pytest.raises(error):
        cb.ArmLearner("ucb", arms=2).recommend(exclude=[Interrupted()])
