"""A fake job, for testing an extension natively with pytest.

Where the host would fail the call (an undeclared read or write, a value of the wrong kind), the fake raises
`AssertionError`. It derives nothing: set each field, in each view, that the hook reads.
"""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, Self, TypeVar

from ._catalogue import Entry, entries_of, verdict
from ._job import Changes, Job, Refusal, Site
from ._points import DerivedJob, LogicalQueue, Point, SiteConfig
from ._value import Value, lift, lower
from ._yaml import Leaf, Yaml, reader
from .field import FACTS, Field

T = TypeVar("T")


class FakeJob:
    """A job, with the settings and files of the extension that judges it."""

    log: list[str]
    """What the extension has logged."""

    def __init__(self, label: str = "") -> None:
        """`label` names the queue or rule that holds the key."""
        self._label = label
        self._host = _FakeHost()
        self.log = self._host.lines

    def set(self, field: Field[T], value: T, *, specified: bool = True) -> Self:
        """Sets a field. With `specified=False` it does not count as set, like Slurm's default time."""
        self._host.values[field.name] = (lower(field.name, field._kind, value), specified)
        return self

    def setting(self, name: str, value: object) -> Self:
        """Adds a member to `Settings`."""
        self._host.leaves += _leaves(value, ["settings", name])
        return self

    def fact(self, path: list[str], value: object) -> Self:
        """Adds to the cluster's facts."""
        self._host.leaves += _leaves(value, ["facts", *path])
        return self

    def row(self, file: str, key: str, value: object) -> Self:
        """Adds what a look-up of a key in a file finds."""
        self._host.leaves += _leaves(value, ["rows", file, key])
        return self

    def file(self, path: str, content: str | bytes) -> Self:
        """Adds a file under `Files`."""
        self._host.files[path] = content.encode() if isinstance(content, str) else content
        return self

    def inheriting(self, answer: bool | Changes | Refusal) -> Self:
        """Sets what the overridden key would answer."""
        self._host.inherited = answer
        return self

    def check(self, owner: type[LogicalQueue], key: str, value: object) -> None:
        """Checks the settings and a key's value, as loading the policy does."""
        self._start(owner)
        entry = _find(owner, key, "criterion", "requirement", "action")
        read = _read(entry, value)
        if entry.declared.check:
            entry.declared.check(read)

    def matches(self, owner: type[LogicalQueue], key: str, value: object) -> bool:
        """Runs a key of `MatchingCriteria`."""
        return verdict(key, self._call(_find(owner, key, "criterion"), value))

    def validate(self, owner: type[LogicalQueue], key: str, value: object) -> bool:
        """Runs a key of `Requirements`. It may raise a `Refusal`."""
        return verdict(key, self._call(_find(owner, key, "requirement"), value))

    def apply(self, owner: type[LogicalQueue], key: str, value: object) -> Changes:
        """Runs a key of `Apply`. It may raise a `Refusal`."""
        return self._act(_find(owner, key, "action"), value)

    def derive(self, owner: type[DerivedJob], field: str) -> Any:
        """Works out a derived field."""
        entry = _find(owner, field, "field")
        value = lower(field, entry.kind, self._call(entry))
        return None if value is None else lift(field, entry.kind, value)

    def run(self, owner: type[DerivedJob], hook: str) -> Changes:
        """Runs a hook. It may raise a `Refusal`."""
        return self._act(_find(owner, hook, "before-queues", "after-queues"))

    def generate(self, owner: type[SiteConfig]) -> Mapping[str, object]:
        """Runs `generate`."""
        self._host.reads = []
        return owner(Site(self._host)).generate()

    def _start(self, owner: type[Point]) -> Point:
        self._host.reads = []
        return owner(Site(self._host))

    def _call(self, entry: Entry, *value: object) -> object:
        method = getattr(self._start(entry.owner), entry.method)
        self._host.reads = entry.declared.reads
        return method(Job(self._host, self._label), *(_read(entry, it) for it in value))

    def _act(self, entry: Entry, *value: object) -> Changes:
        changes = self._call(entry, *value)
        if changes is None:
            return Changes()
        if not isinstance(changes, Changes):
            raise TypeError(f"an action must return Changes or None, not {changes!r}")
        inherited = self._host.inherited._edits if isinstance(self._host.inherited, Changes) else {}
        for name in changes._edits.keys() - {*entry.declared.writes, *inherited}:
            raise AssertionError(f"the extension wrote `{name}`, which it did not declare")
        return changes


def _find(owner: type[Point], name: str, *roles: str) -> Entry:
    for entry in entries_of(owner):
        if entry.declared.name == name and entry.declared.role in roles:
            return entry
    raise AssertionError(f"{owner.__name__} declares no {' or '.join(roles)} `{name}`")


def _read(entry: Entry, value: object) -> object:
    return reader(entry.kind)(Yaml(_leaves(value, [])))


def _leaves(value: object, path: list[str]) -> list[Leaf]:
    if isinstance(value, Mapping | list | tuple):
        members = value.items() if isinstance(value, Mapping) else enumerate(value)
        return [leaf for key, member in members for leaf in _leaves(member, [*path, str(key)])]
    return [(path, str(value).lower() if isinstance(value, bool) else str(value))]


class _FakeHost:
    def __init__(self) -> None:
        self.values: dict[str, tuple[Value | None, bool]] = {}
        self.leaves: list[Leaf] = []
        self.files: dict[str, bytes] = {}
        self.inherited: bool | Changes | Refusal | None = None
        self.reads: list[str] = []
        self.lines: list[str] = []

    def _reading(self, field: str) -> tuple[Value | None, bool]:
        if field not in self.reads:
            raise AssertionError(f"the extension read `{field}`, which it did not declare")
        return self.values.get(field, (None, False))

    def _under(self, *start: str) -> list[Leaf]:
        return [
            (path[len(start) :], text) for path, text in self.leaves if tuple(path[: len(start)]) == start
        ]

    def _inherited(self, kind: type[T]) -> T:
        if isinstance(self.inherited, Refusal):
            raise self.inherited
        if isinstance(self.inherited, kind):
            return self.inherited
        raise AssertionError("the extension called an inherited behaviour that this key does not have")

    def get(self, field: str) -> Value | None:
        return self._reading(field)[0]

    def is_specified(self, field: str) -> bool:
        return self._reading(field)[1]

    def settings(self, path: list[str]) -> list[Leaf]:
        return self._under("settings", *path)

    def facts(self, path: list[str]) -> list[Leaf]:
        self._reading(FACTS.name)
        return self._under("facts", *path)

    def look_up(self, file: str, path: list[str]) -> list[Leaf]:
        return self._under("rows", file, *path)

    def list_files(self) -> list[str]:
        return sorted(self.files)

    def read_file(self, path: str) -> bytes | None:
        return self.files.get(path)

    def inherited_matches(self) -> bool:
        return self._inherited(bool)

    def inherited_validate(self) -> bool:
        return self._inherited(bool)

    def inherited_apply(self) -> Changes:
        return deepcopy(self._inherited(Changes))

    def log(self, line: str) -> None:
        self.lines.append(line)
