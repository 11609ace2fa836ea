"""Users kept in an SQLite file."""

import json
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from conbandit._core import FormatError
from conbandit.serving.stores.base import (
    SEPARATOR,
    Change,
    ChangeMany,
    Commit,
    Store,
    Stored,
    change_of,
    split_events,
)
from conbandit.serving.stores.sqlite_file import SQLiteFile
from conbandit.serving.stores.sqlite_group import WriteGroups
from conbandit.serving.stores.sqlite_layout import ADD_USER, Run, hash_of, in_room
from conbandit.serving.stores.waiting import checked_timeout

USERS_PER_PAGE = 1000
HISTORY = f"""(SELECT CAST(group_concat(event, char({ord(SEPARATOR)})) AS BLOB) FROM (
    SELECT event FROM history
    WHERE key BETWEEN number << 32 AND (number << 32) + 0xffffffff ORDER BY key))"""
# By whether they take in the history.
COLUMNS = {
    False: "number, token, events, size, state, NULL",
    True: f"number, token, events, size, state, {HISTORY}",
}
ONE_USER = "FROM states WHERE hash = ? AND user = ?"
READ = {history: f"SELECT {columns} {ONE_USER}" for history, columns in COLUMNS.items()}
READ_MANY = {
    history: f"SELECT user, {columns} FROM states WHERE hash IN (SELECT value FROM json_each(?))"
    for history, columns in COLUMNS.items()
}
IDS = f"SELECT id FROM owners WHERE number = (SELECT number {ONE_USER})"
# This changes nothing if another writer got in first.
REPLACE = (
    "UPDATE states SET token = ?, events = ?, size = ?, state = ? WHERE number = ? AND token = ?"
)


class _Seen(NamedTuple):
    """A user as they were read. Each write gives them a new token; an unknown one has no number."""

    stored: Stored
    number: int | None = None
    token: bytes = b""
    events: int = 0
    room: int = 0


class SQLiteStore(Store):
    """Keeps users in one file, for any number of threads and processes on one machine.

    Args:
        path: The file, on a local disk. It is made if it is missing, for its owner alone to read;
            its folder is not. A file of an earlier version is brought up to date.
        timeout: Seconds that a call waits on a lock under which no write finishes, before it
            raises `StoreError`. Waiting behind writers that do finish has no limit.
        synchronous: "full" syncs every write to the disk. "normal" is faster and survives any
            crash of a process, but a power cut can undo the latest writes.

    Raises:
        FormatError: The file is damaged, too new, or another program's. It is left as it was.
        StoreError: The file cannot be opened.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        timeout: float = 5.0,
        synchronous: Literal["full", "normal"] = "full",
    ) -> None:
        if os.fspath(path) in ("", ":memory:"):
            raise ValueError("an SQLite store needs a file; store=None keeps users in memory")
        if synchronous not in ("full", "normal"):
            raise ValueError(f"synchronous must be 'full' or 'normal', not {synchronous!r}")
        connect = partial(
            SQLiteFile,
            Path(path).expanduser().resolve(),
            timeout=checked_timeout(timeout),
            synchronous=synchronous,
        )
        self._file, self._spare = connect(), connect()
        self._groups = WriteGroups(self._file)
        self._file.read("SELECT 1")  # A wrong path should fail now, not in the first request.

    def read(self, user: str, *, history: bool = False) -> Stored:
        return self._see(user, history, self._read).stored

    def read_many(self, users: Sequence[str], *, history: bool = False) -> list[Stored]:
        return [seen.stored for seen in self._see_many(users, history)]

    # SQLite has one writer at a time, so a change is worked out before taking the turn. Only a
    # writer that was overtaken works it out again during its turn, where it cannot lose twice.
    def commit(self, user: str, change: Change, *, history: bool = False) -> None:
        seen = self._see(user, history, self._read)
        commit = change(seen.stored)
        if commit is not None and not self._groups.write(partial(self._swap, user, seen, commit)):
            self._file.write(partial(self._redo, user, change, history))

    def commit_many(
        self, users: Sequence[str], change: ChangeMany, *, history: bool = False
    ) -> None:
        seen = self._see_many(users, history)
        commits = change(range(len(users)), [each.stored for each in seen])

        def write() -> None:
            written = set()
            for row, (user, commit) in enumerate(zip(users, commits, strict=True)):
                if user in written or not self._swap(user, seen[row], commit):
                    self._redo(user, change_of(change, row), history)
                if commit is not None:
                    written.add(user)

        if any(commit is not None for commit in commits):
            self._file.write(write)

    def owner(self, id: str) -> str | None:
        rows = self._read("SELECT user FROM owners JOIN states USING (number) WHERE id = ?", (id,))
        return rows[0][0].decode() if rows else None

    def ids_of(self, users: Sequence[str]) -> list[list[str]]:
        return [[id for (id,) in self._read(IDS, _key_of(user))] for user in users]

    def users(self) -> Iterator[str]:
        # Page by page, so that no read stays open while the caller works.
        after, ((last,),) = 0, self._read("SELECT max(number) FROM states")
        while rows := self._read(
            "SELECT number, user FROM states WHERE number > ? AND number <= ? "
            "ORDER BY number LIMIT ?",
            (after, last, USERS_PER_PAGE),
        ):
            yield from (user.decode() for _, user in rows)
            after = rows[-1][0]

    def delete(self, user: str, *, if_state: bytes | None = None) -> bool:
        def remove() -> bool:
            for number, _, _, size, state, _ in self._file.run(READ[False], _key_of(user)):
                if if_state is None or if_state == state[:size]:
                    self._file.run("DELETE FROM states WHERE number = ?", (number,))
                    self._clear(number)
                    return True
            return False

        was_there = self._file.write(remove)
        # Even if nobody was there, since an earlier call may have stopped at this point. A merge
        # passes `if_state`, and a login should not fail because a backup is running.
        self._file.empty_log(wait=if_state is None)
        return was_there

    def purge(self) -> None:
        """Write the file afresh, which drops any scraps of deleted events and frees their space.

        `delete` has already wiped the user's id and state. Other writers wait until this ends.
        """
        self._file.vacuum()
        self._file.empty_log()

    def close(self) -> None:
        self._spare.close()
        self._file.close()

    def _read(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        # The writers' connection has the pages in its cache, but can be busy with the disk. Threads
        # that read on another meanwhile are in time for the next group.
        return (self._spare if self._groups.is_anyone_writing() else self._file).read(sql, values)

    def _see(self, user: str, history: bool, read: Run) -> _Seen:
        rows = read(READ[history], _key_of(user))
        return self._seen(user, rows[0] if rows else None, history)

    def _see_many(self, users: Sequence[str], history: bool) -> list[_Seen]:
        hashes = json.dumps([hash_of(user.encode()) for user in users])
        rows = {name: row for name, *row in self._read(READ_MANY[history], (hashes,))}
        return [self._seen(user, rows.get(user.encode()), history) for user in users]

    def _seen(self, user: str, row: Sequence[Any] | None, history: bool) -> _Seen:
        if row is None:
            return _Seen(Stored(None, [] if history else None))
        number, token, count, size, state, joined = row
        if not isinstance(state, bytes) or not isinstance(size, int):
            raise FormatError(f"the state of user {user!r} in {self._file.path} is damaged")
        stored = Stored(state[:size], split_events(joined) if history else None)
        return _Seen(stored, number, token, count, len(state))

    def _redo(self, user: str, change: Change, history: bool) -> None:
        latest = self._see(user, history, self._file.run)
        self._swap(user, latest, change(latest.stored))

    def _swap(self, user: str, seen: _Seen, commit: Commit | None) -> bool:
        """Write the commit, if any. False if the user is no longer as they were seen."""
        if commit is None:
            return True
        file, number = self._file, seen.number
        first = 0 if commit.replaces else seen.events
        row = os.urandom(8), first + len(commit.events), *in_room(commit.state, seen.room)
        if number is None:
            key = _key_of(user)
            if file.run(f"SELECT number {ONE_USER}", key):
                return False
            file.run(ADD_USER, (*key, *row))
            ((number,),) = file.run("SELECT last_insert_rowid()")
        elif not file.change(REPLACE, [(*row, number, seen.token)]):
            return False
        elif commit.replaces:
            self._clear(number)
        if commit.events:
            keyed = enumerate(commit.events, (number << 32) + first)
            file.change("INSERT INTO history VALUES (?, ?)", keyed)
        if commit.ids:
            file.change("REPLACE INTO owners VALUES (?, ?)", [(id, number) for id in commit.ids])
        return True

    def _clear(self, number: int) -> None:
        keys = number << 32, (number + 1) << 32
        self._file.run("DELETE FROM history WHERE key >= ? AND key < ?", keys)
        self._file.run("DELETE FROM owners WHERE number = ?", (number,))

    def __reduce__(self) -> tuple[Any, ...]:
        file = self._file
        return partial(type(self), timeout=file.timeout, synchronous=file.synchronous), (file.path,)

    def __repr__(self) -> str:
        return f"SQLiteStore({str(self._file.path)!r})"


def _key_of(user: str) -> tuple[int, bytes]:
    name = user.encode()
    return hash_of(name), name
