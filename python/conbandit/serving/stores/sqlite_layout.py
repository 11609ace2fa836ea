"""The tables and views of an SQLite store, and the way from version 1 to them.

See `docs/formats/stores.md`.
"""

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from conbandit._core import FormatError

Run = Callable[..., Sequence[Any]]

APPLICATION_ID = int.from_bytes(b"cbnd", "big")
VERSION = 2
USERS_PER_STEP = 200
SPARE_BYTES = 768

# SQLite moves rows between pages and leaves copies behind, which even `secure_delete` misses. It
# never moves the part of a row that overflows its page, and wipes that when it is freed. So a page
# of padding comes before a user's id and state, and the index holds only a short hash of the id.
# No table is named `users` with version 1's columns, so a process on that version cannot write.
SCHEMA = (
    """CREATE TABLE states (
    number INTEGER PRIMARY KEY,
    hash INTEGER NOT NULL,
    padding BLOB NOT NULL,
    user BLOB NOT NULL,
    token BLOB NOT NULL,
    events INTEGER NOT NULL,
    size INTEGER NOT NULL,
    state BLOB NOT NULL
)""",
    "CREATE INDEX states_by_hash ON states (hash)",
    "CREATE TABLE history (key INTEGER PRIMARY KEY, event TEXT NOT NULL)",
    "CREATE TABLE owners (id TEXT PRIMARY KEY, number INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE INDEX owners_by_number ON owners (number)",
    """CREATE VIEW IF NOT EXISTS events AS SELECT
    CAST(user AS TEXT) AS user,
    key & 0xffffffff AS position,
    json_extract(event, '$.time') AS time,
    json_extract(event, '$.kind') AS kind,
    json_extract(event, '$.model') AS model,
    json_extract(event, '$.id') AS id,
    json_extract(event, '$.item') AS item,
    json_extract(event, '$.term') AS term,
    coalesce(json_extract(event, '$.value'), json_extract(event, '$.answer')) AS value,
    event
FROM states CROSS JOIN history ON key BETWEEN number << 32 AND (number << 32) + 0xffffffff""",
    # `json_extract` reads the whole event, so using it for each item would take the square of an
    # observation's length. `json_each` reads it once, and the lists are matched up by grouping.
    """CREATE VIEW IF NOT EXISTS rewards AS
SELECT user, position, time, kind, model, id, item, value FROM events WHERE kind = 'reward'
UNION ALL
SELECT
    user,
    position,
    coalesce(max(CASE list.key WHEN 'times' THEN entry.value END), max(sent.value)),
    max(named.value),
    max(served.value),
    NULL,
    max(CASE list.key WHEN 'items' THEN entry.value END),
    max(CASE list.key WHEN 'values' THEN entry.value END)
FROM events
CROSS JOIN json_each(event, '$.time') AS sent
CROSS JOIN json_each(event, '$.kind') AS named
CROSS JOIN json_each(event, '$.model') AS served
CROSS JOIN json_each(event) AS list ON list.key IN ('items', 'values', 'times')
CROSS JOIN json_each(list.value) AS entry
WHERE kind IN ('observation', 'summary')
GROUP BY user, position, entry.key""",
)
IDENTIFY = """SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master),
                     EXISTS (SELECT * FROM sqlite_master WHERE name = 'version_1')
              FROM pragma_application_id, pragma_user_version"""
ADD_USER = """INSERT INTO states (hash, padding, user, token, events, size, state)
              VALUES (?, zeroblob((SELECT * FROM pragma_page_size)), ?, ?, ?, ?, ?)"""


def hash_of(user: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(user, digest_size=4).digest(), "big", signed=True)


def in_room(state: bytes, room: int = 0) -> tuple[int, bytes]:
    """Return a state's size, and the state with zeros that fill its room, or a new room.

    A row whose columns keep their lengths is written in place, and only where it has changed.
    """
    size = len(state)
    if not size <= room <= size + 2 * SPARE_BYTES:
        room = size + SPARE_BYTES
    return size, state.ljust(room, b"\0")


def is_current(run: Run, path: Path) -> bool:
    """Say whether the file is ready for use. Raise if `upgrade_step` cannot make it so."""
    ((application, version, tables, is_half_moved),) = run(IDENTIFY)
    if (application, version, tables) != (0, 0, 0) and application != APPLICATION_ID:
        raise FormatError(f"{path} is another program's database; name a new file")
    if version > VERSION:
        raise FormatError(
            f"{path} has store format {version}, and this release reads up to {VERSION}; "
            "upgrade conbandit"
        )
    return version == VERSION and not is_half_moved


def upgrade_step(run: Run, path: Path) -> None:
    """Bring a new or older file one transaction nearer to this version.

    Steps are short, so that any process can take the next, and none waits long for its turn.
    """
    ((_, version, _, is_half_moved),) = run(IDENTIFY)
    if version < VERSION:
        if version == 1:
            run("ALTER TABLE users RENAME TO version_1")
        for statement in SCHEMA:
            run(statement)
        run(f"PRAGMA application_id = {APPLICATION_ID}")
        run(f"PRAGMA user_version = {VERSION}")
    elif is_half_moved:
        _move_some_users(run, path)


def _move_some_users(run: Run, path: Path) -> None:
    rows = run(f"SELECT rowid, id, state FROM version_1 ORDER BY rowid LIMIT {USERS_PER_STEP}")
    for row, user, state in rows:
        if not isinstance(user, bytes):
            raise FormatError(f"{path} is damaged: the id in row {row} of version_1 is no blob")
        # A damaged state moves as it is, and is refused when its own user is read.
        kept = in_room(state) if isinstance(state, bytes) else (0, state)
        run(ADD_USER, (hash_of(user), user, os.urandom(8), 0, *kept))
    if rows:
        run("DELETE FROM version_1 WHERE rowid <= ?", (rows[-1][0],))
    else:
        run("DROP TABLE version_1")
