"""`Recommender.recommend` and `reward` on each store, and as the users grow in number.

CONBANDIT_BENCH_USERS=1000000 runs the last part at full size, which takes 10 GB of disk.
CONBANDIT_BENCH_EARLIER=FOLDER also compares with the build of conbandit that is in that folder.
"""

import json
import os
import runpy
import sqlite3
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest

import conbandit as cb
from conbandit.stores import Commit, MemoryStore, PostgresStore, RedisStore, SQLiteStore
from harness import Work, at_least, at_most
from harness.rows import quantity
from memory import probe
from traffic import on_sqlite, random_model, requests, serve
from turns import PAIRS, copy_users, server_of_turns
from writers import writers

pytestmark = pytest.mark.section("Serving: `recommend` and `reward`, 100 candidates", order=72)

MANY_USERS = int(os.environ.get("CONBANDIT_BENCH_USERS", 100_000))
REGULARS, REPEATS = 20, 9
SERVERS = runpy.run_path(str(Path(__file__).parents[1] / "tests/serving/servers.py"))
PostgresServer, RedisServer = SERVERS["PostgresServer"], SERVERS["RedisServer"]


def pairs(rec, *, users, count):
    return Work(lambda batch: serve(rec, batch), count, lambda turn: requests(users, count, turn))


def with_regulars(model, store):
    """A recommender whose users have full ledgers, and so the largest state that they reach."""
    memory = cb.Recommender(model)
    serve(memory, requests(REGULARS, 150 * REGULARS, seed=1000))
    copy_users(memory.store, store, memory.store.users())
    return cb.Recommender(model, store=store)


@pytest.mark.parametrize("dim", [32, 64])
def test_pairs_in_memory(table, dim):
    rec = with_regulars(random_model(dim), MemoryStore())
    (ours,) = table.time(pairs(rec, users=REGULARS, count=1000), repeats=REPEATS)
    note = f"state of {quantity(len(rec.store.get('user-0')) / 1000, 'kB')}"
    table.rate(f"In memory, d = {dim}", ours, unit="pairs", target=at_least(10_000), note=note)
    table.percentiles(f"In memory, d = {dim}", np.concatenate(ours.results))


class Recorder(MemoryStore):
    """Lists the states that a recommender writes, so that they can be written again bare."""

    def __init__(self):
        super().__init__()
        self.writes = []

    def commit(self, user, change, *, history=False):
        super().commit(user, change, history=history)
        self.writes.append((user.encode(), self.get(user)))


def against_bare(table, work, store, read_and_write, *, syncs):
    model, recorder, count = random_model(), Recorder(), 40 if syncs else 300
    twin = with_regulars(model, recorder)

    def replay(writes):
        for key, value in writes:
            read_and_write(key, value)

    def same_writes(turn):
        recorder.writes = []
        serve(twin, requests(REGULARS, count, turn))
        return recorder.writes

    replay(recorder.writes)
    rec = with_regulars(model, store)
    with rec.store:
        ours, bare = table.time(
            pairs(rec, users=REGULARS, count=count),
            Work(replay, count, same_writes),
            repeats=REPEATS,
        )
    table.slowdown(f"{work}, against its bare reads and writes", ours, bare, target=at_most(2))
    table.percentiles(work, np.concatenate(ours.results))


@pytest.mark.parametrize("synchronous", ["full", "normal"])
def test_pairs_on_sqlite(table, tmp_path, synchronous):
    with closing(sqlite3.connect(tmp_path / "bare.db", isolation_level=None)) as bare:
        bare.execute("PRAGMA journal_mode = WAL")
        bare.execute(f"PRAGMA synchronous = {synchronous}")
        bare.execute("CREATE TABLE users (id BLOB PRIMARY KEY, state BLOB)")
        write = "INSERT INTO users VALUES (?, ?) ON CONFLICT DO UPDATE SET state = excluded.state"

        def read_and_write(key, value):
            bare.execute("SELECT state FROM users WHERE id = ?", [key]).fetchall()
            bare.execute(write, [key, value])

        store = SQLiteStore(tmp_path / "users.db", synchronous=synchronous)
        work = f"SQLite, `synchronous` {synchronous}"
        against_bare(table, work, store, read_and_write, syncs=synchronous == "full")


@pytest.mark.parametrize("appendfsync", ["always", "everysec"])
def test_pairs_on_redis(table, tmp_path, appendfsync):
    with closing(RedisServer(tmp_path, appendonly="yes", appendfsync=appendfsync)) as server:

        def read_and_write(key, value):
            server.admin.get(key)
            server.admin.set(key, value)

        store = RedisStore(server.url, allow_loss=appendfsync != "always")
        work = f"Redis, `appendfsync` {appendfsync}"
        against_bare(table, work, store, read_and_write, syncs=appendfsync == "always")


def test_pairs_on_postgres(table):
    with closing(PostgresServer()) as server, server.admin() as bare:
        bare.execute("CREATE TABLE users (id bytea PRIMARY KEY, state bytea)")
        bare.execute("ALTER TABLE users ALTER state SET STORAGE EXTERNAL")
        write = """INSERT INTO users VALUES (%b, %b)
                   ON CONFLICT (id) DO UPDATE SET state = excluded.state"""

        def read_and_write(key, value):
            bare.execute("SELECT state FROM users WHERE id = %b", [key], binary=True).fetchall()
            bare.execute(write, [key, value])

        against_bare(table, "PostgreSQL", PostgresStore(server.url), read_and_write, syncs=True)


@pytest.mark.parametrize("added_ms", [0, 2, 8])
def test_32_threads_share_their_syncs_on_sqlite(table, tmp_path, added_ms):
    """The added time stands for a disk across a network, and for one that spins."""
    if added_ms and sys.platform != "linux":
        pytest.skip("only on Linux can this slow the syncs down")
    few = 320 // (2 + 2 * added_ms)
    with writers(tmp_path, added_ms=added_ms) as turn:
        many, one = table.time(Work(lambda: turn(32, 640), 640), Work(lambda: turn(1, few), few))
    disk = f"{added_ms} ms added to each sync" if added_ms else "this disk"
    work = f"SQLite, durable writes by 32 threads against one, {disk}"
    table.speedup(work, many, one, target=at_least(3) if added_ms else None)


@pytest.mark.parametrize("events", [10, 10_000])
@pytest.mark.parametrize(
    "kind",
    ["SQLite", "SQLite, `synchronous` normal", "Redis", "SQLite, fitted", "Redis, fitted"],
)
def test_against_an_earlier_build(table, real_data, tmp_path, kind, events):
    """For the fitted rows, each build fits its own model to MovieLens."""
    earlier = os.environ.get("CONBANDIT_BENCH_EARLIER")
    if not earlier:
        pytest.skip("CONBANDIT_BENCH_EARLIER names no earlier build to compare the stores with")
    ratings = str(real_data("ml-latest-small")) if "fitted" in kind else None
    with ExitStack() as stack:
        works = []
        for name, package in (("ours", None), ("earlier", earlier)):
            if "Redis" in kind:
                store = stack.enter_context(closing(RedisServer(tmp_path / name))).url, None
            else:
                store = str(tmp_path / name), "normal" if "normal" in kind else "full"
            step = stack.enter_context(server_of_turns(*store, events, ratings, package=package))
            works.append(Work(step, PAIRS, step))
        ours, other = table.time(*works, repeats=REPEATS)
    processor = np.median(np.divide(ours.results, other.results))
    table.slowdown(
        f"{kind}, a user of {events:,} events, against the earlier build",
        ours,
        other,
        target=at_most(1.5),
        note=f"{processor:.2f}x in the caller's processor time",
    )


@pytest.mark.parametrize("kind", ["SQLite", "Redis"])
@pytest.mark.parametrize("dim", [32, 64])
def test_rebuilding_a_user(table, tmp_path, kind, dim):
    """A user who was last served by a model of another space is read whole and replayed."""
    memory = cb.Recommender(random_model(dim + 1))
    serve(memory, requests(1, 500, seed=0))
    with ExitStack() as stack:
        url = f"sqlite:///{tmp_path / 'users.db'}"
        if kind == "Redis":
            url = stack.enter_context(closing(RedisServer(tmp_path))).url
        rec = cb.Recommender(random_model(dim), store=url)
        copy_users(memory.store, stack.enter_context(rec.store), ["user-0"])
        assert len(rec.events("user-0")) == 1000
        rebuild = Work(lambda: [rec.profile("user-0") for _ in range(20)], 20)
        (ours,) = table.time(rebuild, repeats=REPEATS, cpu=True)
    assert ours.results[0][0].observations == 500
    work = f"Rebuilding a user of 1,000 events from {kind}, d = {dim}, processor time"
    table.figure(work, 1000 * ours.seconds, "ms", target=at_most(5))


def test_the_sql_view_of_one_long_observation(table, tmp_path):
    def query(items):
        with SQLiteStore(tmp_path / f"{items}.db") as store:
            event = {"time": 0, "kind": "observation", "model": "", "items": ["7"] * items}
            line = json.dumps({**event, "values": [1] * items})
            store.commit("ann", lambda _: Commit(b"", [line]))

        def run():
            with closing(sqlite3.connect(tmp_path / f"{items}.db")) as file:
                assert file.execute("SELECT sum(value) FROM rewards").fetchone() == (items,)

        return Work(run, items)

    long, short = table.time(query(10_000), query(1000), cpu=True)
    work = "SQLite's `rewards` view, for each item of an observation of 10,000 against 1,000"
    table.slowdown(work, long, short, target=at_most(2))


def test_many_users_on_sqlite(table, tmp_path):
    paths = [tmp_path / "few.db", tmp_path / "many.db"]
    try:
        memory_few = probe("serving", paths[0], 10_000)
        memory_many = probe("serving", paths[1], MANY_USERS)
        few, many = map(on_sqlite, paths)
        with few.store, many.store:
            large, small = table.time(
                pairs(many, users=MANY_USERS, count=200),
                pairs(few, users=10_000, count=200),
                repeats=REPEATS,
            )
        note = f"file of {quantity(paths[1].stat().st_size / 1e9, 'GB')}, `synchronous` normal"
    finally:
        for path in paths:
            path.unlink(missing_ok=True)
    work = f"SQLite, {MANY_USERS:,} users"
    table.slowdown(f"{work} against 10,000", large, small, target=at_most(2), note=note)
    table.percentiles(work, np.concatenate(large.results))
    table.percentiles("SQLite, 10,000 users", np.concatenate(small.results))
    growth = (memory_many - memory_few) / 1e6
    table.figure(f"{work}, process memory above that at 10,000", growth, "MB", target=at_most(10))
