"""Serve timed turns in a process of its own, so that two builds of conbandit can alternate.

It uses only calls that the first release has too.
"""

import json
import os
import sys
import time
from contextlib import contextmanager
from itertools import cycle
from subprocess import PIPE, Popen

import conbandit as cb
from traffic import ITEMS, random_model, requests, serve

PAIRS = 50


@contextmanager
def server_of_turns(url, synchronous, events, ratings=None, *, package=None):
    """Yield a function that, call by call, readies a turn or runs it and returns processor time."""
    environment = {**os.environ, **({"PYTHONPATH": package} if package else {})}
    command = [sys.executable, __file__, json.dumps([url, synchronous, events, ratings])]
    with Popen(command, stdin=PIPE, stdout=PIPE, text=True, env=environment) as process:

        def step(_):
            print(file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield step


def copy_users(source, target, users):
    for user in users:
        if hasattr(target, "commit"):
            state, events = source.read(user, history=True)
            ids = [event["id"] for event in map(json.loads, events) if event["kind"] == "offer"]
            commit = cb.stores.Commit(state, events, ids, replaces=True)
            target.commit(user, lambda _, commit=commit: commit)
        else:
            target.update(user, lambda _, user=user: source.get(user))


def main(url, synchronous, events, ratings):
    model = cb.fit(ratings) if ratings else random_model()
    ids = model.catalog.item_ids or range(ITEMS)

    def drawn(count, seed):
        return [[ids[row % len(ids)] for row in rows] for _, rows in requests(1, count, seed)]

    store = cb.stores.SQLiteStore(url, synchronous=synchronous) if synchronous else url
    rec, memory = cb.Recommender(model, store=store), cb.Recommender(model)
    # A short history is used once, since a pair makes it longer.
    is_short = events < PAIRS
    for turn, _ in enumerate(sys.stdin):
        users = [f"{turn}-{n}" for n in range(PAIRS)] if is_short else ["a", "b"]
        if is_short or turn == 0:
            serve(memory, zip(cycle(users), drawn(len(users) * events // 2, seed=1000)))
            copy_users(memory.store, rec.store, users)
        batch = list(zip(cycle(users), drawn(PAIRS, turn)))
        print(0, flush=True)
        sys.stdin.readline()
        start = time.process_time()
        serve(rec, batch)
        print((time.process_time() - start) / PAIRS, flush=True)


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
