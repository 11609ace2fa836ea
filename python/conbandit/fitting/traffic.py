"""What the histories in a store say: who was shown what, what they liked, and what they said."""

import json
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from conbandit._core import FormatError
from conbandit.datasets.stated import NO, SKIP, YES, StatedAnswers
from conbandit.fitting.exposure import CLOSED, LIKED, ON_SCREEN, STEP, TARGETED, Floats
from conbandit.serving.events import histories
from conbandit.serving.stores import Store
from conbandit.simulation.progress import progress_bar

Event = dict[str, Any]
History = tuple[str, Sequence[str]]

# What became of an item that the user met elsewhere. These are below every showing's code.
CHOSEN, NOT_CHOSEN = 1, 2

_ANSWERS = {False: NO, True: YES, None: SKIP}
_USERS_PER_REPORT = 1000


@dataclass(frozen=True, kw_only=True, eq=False)
class Traffic:
    """The histories, with one entry for each user and item however many events they share.

    Attributes:
        user_ids: Everyone who has a history.
        item_ids: The ids that were given, and then any others that are kept.
        codes: Users x items: a showing's code, or CHOSEN or NOT_CHOSEN.
        first_seen: For each item, the time of its first observation, or infinity.
        like_times: The time of each observed like. An imported one counts as older than any.
        stated: The latest answer of each user about each term that they were asked about.
        picks: How often each term was picked (True) and not picked (False) on a screen.
        attributes: Each user's latest attributes, for those who have any.
        notes: What was read, a sentence each.
    """

    user_ids: list[str]
    item_ids: list[str]
    codes: "csr_array[np.int32]"
    first_seen: Floats
    like_times: Floats
    stated: StatedAnswers | None
    picks: Counter[tuple[str, bool]]
    attributes: dict[str, dict[str, str]]
    notes: list[str]


class _Rows(dict[str, int]):
    def __missing__(self, item: str) -> int:
        self[item] = len(self)
        return self[item]


def read_traffic(
    store: Store, item_ids: Sequence[str], progress: bool | None, *, more_items: bool
) -> Traffic:
    """Read one user at a time. Items beyond `item_ids` are kept only with `more_items`."""
    rows = _Rows(zip(item_ids, range(len(item_ids)), strict=True))
    columns, codes, starts, like_times = array("i"), array("i"), array("q", [0]), array("d")
    users, answers, attributes = [], [], {}
    picks: Counter[tuple[str, bool]] = Counter()
    first_seen: dict[str, float] = {}
    words: dict[str, str] = {}  # so that a million answers about a term share one string
    count, latest = 0, 0.0
    for user, lines in _with_progress(histories(store), progress):
        if not lines:
            continue
        try:
            events = json.loads(f"[{','.join(lines)}]")
            visit = _Visit(events)
            latest = max(latest, *(event["time"] for event in events))
        except (ValueError, TypeError, KeyError) as error:
            raise FormatError(f"user {user!r}: an event is damaged: {error}") from None
        users.append(user)
        met = visit.codes()
        columns.extend(map(rows.__getitem__, met))
        codes.extend(met.values())
        starts.append(len(codes))
        for item, time in visit.observed.items():
            first_seen[item] = min(time, first_seen.get(item, time))
            if met[item] == CHOSEN:
                like_times.append(time)
        answers += [(user, words.setdefault(t, t), said) for t, said in visit.answers.items()]
        picks.update(visit.picks.items())
        if own := {name: words.setdefault(x, x) for name, x in visit.attributes.items() if x}:
            attributes[user] = own
        count += len(lines)

    entries = np.asarray(codes, np.int32), np.asarray(columns, np.int32), np.array(starts, np.int32)
    notes = [f"Traffic: {count:,} events of {len(users):,} users"]
    if users:
        until = datetime.fromtimestamp(latest, timezone.utc).isoformat()
        notes.append(f"Learnt from traffic until {until}")
    matrix, others = csr_array(entries, shape=(len(users), len(rows))), list(rows)[len(item_ids) :]
    if others and not more_items and matrix.indices.min() >= len(item_ids):
        raise ValueError(
            f"none of the items in the traffic, such as {others[0][:60]!r}, is in the "
            f"catalogue, whose ids are such as {item_ids[0][:60]!r}"
        )
    kept = [*item_ids, *sorted(others)] if more_items else list(item_ids)
    if others:
        matrix = matrix[:, [rows[item] for item in kept]]
        how = "added" if more_items else "left out, as the catalogue lacks them"
        notes.append(f"Items of the traffic {how}: {len(others):,}, such as {min(others)[:60]!r}")
    return Traffic(
        user_ids=users,
        item_ids=kept,
        codes=matrix,
        first_seen=np.array([first_seen.get(item, np.inf) for item in kept]),
        like_times=np.array(like_times),
        stated=_stated(answers),
        picks=picks,
        attributes=attributes,
        notes=notes,
    )


def _with_progress(histories: Iterable[History], progress: bool | None) -> Iterator[History]:
    with progress_bar(None, progress) as show:
        for done, history in enumerate(histories):
            if done % _USERS_PER_REPORT == 0:
                show(f"Reading the traffic: {done:,} users", done)
            yield history


def _stated(answers: list[tuple[str, str, int]]) -> StatedAnswers | None:
    if not answers:
        return None
    users, terms, said = np.array(sorted(answers), dtype=np.object_).T
    return StatedAnswers(name="the traffic", users=users, terms=terms, answers=said.astype(np.int8))


class _Visit:
    """One user's history, boiled down. Only the latest value of each item and term counts."""

    def __init__(self, events: list[Event]) -> None:
        self.pages: dict[object, tuple[int, Sequence[str]]] = {}  # each one's code and items
        self.values: dict[str, float] = {}
        self.observed: dict[str, float] = {}  # when each was
        self.answers: dict[str, int] = {}
        self.picks: dict[str, bool] = {}
        self.attributes: dict[str, str] = {}
        self._targeted = self._code = 0
        # A corrected reply counts in the place of the first, which then counts for nothing.
        replies = {event["id"]: event for event in events if event["kind"] == "pick"}
        for step, event in enumerate(events, 1):
            self._code = step * STEP + self._targeted
            kind = event["kind"]
            if kind == "offer":
                # Many callers never close an offer. Until then, all of it counts as shown.
                self.pages[event["id"]] = self._code, event.get("items", ())
            elif kind == "close":
                code = self.pages.get(event["id"], (self._code,))[0]
                self.pages[event["id"]] = code | CLOSED, event.get("items", ())
            elif kind == "reward":
                code = self.pages.get(event["id"], (self._code,))[0]
                self.pages[step] = code, [event["item"]]
                self._rate([(event["item"], event.get("value", 0))])
            elif kind == "pick":
                if reply := replies.pop(event["id"], None):
                    self._pick(reply)
            else:
                self._other(event)

    def codes(self) -> dict[str, int]:
        """Return what became of each item that the user met."""
        met = dict.fromkeys(self.values, NOT_CHOSEN)
        for code, items in sorted(self.pages.values(), key=lambda page: -page[0]):
            met.update(dict.fromkeys(items, code))
        for item, value in self.values.items():
            if value > 0.5:
                met[item] = CHOSEN if met[item] == NOT_CHOSEN else met[item] | LIKED
        self.observed = {item: time for item, time in self.observed.items() if item in met}
        return met

    def _rate(self, ratings: Iterable[tuple[str, float]]) -> None:
        for item, value in ratings:
            if 0 <= value <= 1:  # A model with no tastes takes others, which are no likes.
                self.values[item] = value
                self._targeted |= TARGETED * (value > 0.5)

    def _pick(self, event: Event) -> None:
        shown = [*event.get("items", ()), *event.get("unpicked_items", ())]
        self.pages[event["id"]] = self._code | ON_SCREEN | CLOSED, shown
        self._rate(_ratings(event))
        self.picks |= dict.fromkeys([*event.get("no", ()), *event.get("unpicked_terms", ())], False)
        self.picks |= dict.fromkeys(event.get("yes", ()), True)
        self._targeted |= TARGETED * bool(event.get("yes"))

    def _other(self, event: Event) -> None:
        kind = event["kind"]
        if kind == "answer":
            self._answer(event)
        elif kind == "attributes":
            self.attributes.update(zip(event.get("names", ()), event.get("texts", ()), strict=True))
        elif kind == "observation":
            ratings = _ratings(event)
            if event.get("imported"):  # It never replaces what came from a live call.
                offered = {item for _, items in self.pages.values() for item in items}
                live = {i for i in self.values if i in offered or self.observed.get(i, 0) > -np.inf}
                ratings = [(item, value) for item, value in ratings if item not in live]
            self._observe(ratings, -np.inf if event.get("imported") else event["time"])
        elif kind in ("summary", "snapshot"):
            self._summary(event)

    def _observe(self, ratings: list[tuple[str, float]], time: float) -> None:
        self._rate(ratings)
        self.observed |= {item: time for item, _ in ratings}

    def _answer(self, event: Event) -> None:
        term, answer = event["term"], event.get("answer")
        if "id" not in event:
            # People volunteer other things than they answer, so this only corrects an answer.
            if self.answers.pop(term, None) is not None and answer is not None:
                self.answers[term] = _ANSWERS[answer]
        elif answer is not None or event.get("corrects") or term not in self.answers:
            self.answers[term] = _ANSWERS[answer]
        self._targeted |= TARGETED * bool(answer)

    def _summary(self, event: Event) -> None:
        """Compaction forgets the order, and which of the values were for offers."""
        picked = event.get("terms", ())
        for name, answer in {"passed": SKIP, "no": NO, "yes": YES}.items():
            self.answers |= {term: answer for term in event.get(name, ()) if term not in picked}
        self.picks |= dict.fromkeys(event.get("unpicked_terms", ()), False)
        self.picks |= dict.fromkeys(picked, True)
        self._targeted |= TARGETED * bool(event.get("yes"))
        if event["kind"] == "snapshot":  # It does not say which items were liked.
            self._targeted = TARGETED
        elif event.get("offers") or event.get("screens"):
            self._rate(_ratings(event))
            code = self._code | self._targeted | CLOSED
            self.pages[code, "offers"] = code, [*event.get("items", ()), *event.get("ignored", ())]
            self.pages[code, "screens"] = code | ON_SCREEN, event.get("unpicked_items", ())
        else:
            self._observe(_ratings(event), event["time"])


def _ratings(event: Event) -> list[tuple[str, float]]:
    return list(zip(event.get("items", ()), event.get("values", ()), strict=True))
