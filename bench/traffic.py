"""A model and the requests that the serving benchmarks send to it."""

import time

import numpy as np

import conbandit as cb
from conbandit.stores import SQLiteStore

DIM, ITEMS = 32, 10_000


def random_model(dim=DIM):
    return cb.Model(cb.Catalog(np.random.default_rng(0).normal(size=(ITEMS, dim)) / np.sqrt(dim)))


def requests(users, count, seed):
    random = np.random.default_rng(seed)
    who = random.integers(users, size=count).tolist()
    return [(f"user-{user}", random.choice(ITEMS, 100, replace=False).tolist()) for user in who]


def serve(rec, batch):
    """Make an offer and reward it for each request, and return the seconds that each pair took."""
    seconds = []
    for user, candidates in batch:
        start = time.perf_counter()
        offer = rec.recommend(user, candidates=candidates)
        counted = rec.reward(offer.id, offer.items[0], int(candidates[0]) % 2)
        seconds.append(time.perf_counter() - start)
        assert counted
    return seconds


def on_sqlite(path):
    # Waiting for the disk to sync takes as long with few users as with many, and would hide a gap.
    return cb.Recommender(random_model(), store=SQLiteStore(path, synchronous="normal"))


def populate(rec, users):
    for first in range(0, users, 1000):
        batch = [f"user-{number}" for number in range(first, min(first + 1000, users))]
        rec.recommend_many(batch, candidates=range(10), threads=1)
    serve(rec, requests(users, 500, seed=1000))
