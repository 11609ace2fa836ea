"""`Recommender.recommend` and `reward` on each store, and as the users grow in number.

CONBANDIT_BENCH_USERS=1000000 runs the last part at full size, which takes 6 GB of disk.
"""

import os
import runpy
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import conbandit as cb
from conbandit.stores import MemoryStore, RedisStore, SQLiteStore
from harness import Work, at_least, at_most
from harness.rows import quantity
from memory import probe
from traffic import on_sqlite, random_model, requests, serve

pytestmark = pytest.mark.section("Serving: `recommend` and `reward`, 100 candidates", order=72)

MANY_USERS = int(os.environ.get("CONBANDIT_BENCH_USERS", 100_000))
REGULARS, REPEATS = 20, 9
RedisServer = runpy.run_path(str(Path(__file__).parents[1] / "tests/serving/servers.py"))[
    "RedisServer"
]


def pairs(rec, *, users, count):
    return Work(lambda batch: serve(rec, batch), count, lambda turn: requests(users, count, turn))


def with_regulars(model, store):
    """A recommender whose users have full ledgers, and so the largest state that they reach."""
    memory = cb.Recommender(model)
    serve(memory, requests(REGULARS, 150 * REGULARS, seed=1000))
    for user in (f"user-{number}" for number in range(REGULARS)):
        store.update(user, lambda _, user=user: memory.store.get(user))
    return cb.Recommender(model, store=store)


@pytest.mark.parametrize("dim", [32, 64])
def test_pairs_in_memory(table, dim):
    rec = with_regulars(random_model(dim), MemoryStore())
    (ours,) = table.time(pairs(rec, users=REGULARS, count=1000), repeats=REPEATS)
    note = f"state of {quantity(len(rec.store.get('user-0')) / 1000, 'kB')}"
    table.rate(f"In memory, d = {dim}", ours, unit="pairs", target=at_least(10_000), note=note)
    table.percentiles(f"In memory, d = {dim}", np.concatenate(ours.results))


class Recorder(MemoryStore):
    """Lists the writes that a recommender makes, so that they can be made again bare."""

    def __init__(self):
        super().__init__()
        self.writes = []

    def update(self, user, change):
        super().update(user, change)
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

        store = RedisStore(server.url)
        work = f"Redis, `appendfsync` {appendfsync}"
        against_bare(table, work, store, read_and_write, syncs=appendfsync == "always")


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
