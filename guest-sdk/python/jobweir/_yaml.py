"""Settings and the values of keys, and how they are read into Python's types."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from types import NoneType, UnionType
from typing import Any, Literal, NotRequired, Union, get_args, get_origin, get_type_hints, is_typeddict

from . import _units
from ._value import Megabytes, Minutes

Leaf = tuple[list[str], str]
"""A scalar, after the keys that lead to it."""

_WHOLE_NUMBER = re.compile(r"\s*[-+]?[0-9]+\s*")
_NUMBER = re.compile(r"\s*[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)\s*")
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SCALARS: dict[object, tuple[str, Callable[[str], object]]] = {
    str: ("text", str),
    int: ("a whole number", lambda text: int(text) if _WHOLE_NUMBER.fullmatch(text) else None),
    float: ("a number", lambda text: float(text) if _NUMBER.fullmatch(text) else None),
    bool: ("true or false", lambda text: _FLAGS.get(text.strip().lower())),
    Minutes: ("a time", _units.minutes),
    Megabytes: ("a size", _units.megabytes),
}


class MisreadError(ValueError):
    """The policy does not hold what the extension expects. At load, its message stands alone."""


@dataclass
class Yaml:
    """A value from the policy. An empty list or map is the same as nothing."""

    leaves: list[Leaf]
    place: str = ""
    """What an error about it starts with."""

    def error(self, words: str) -> MisreadError:
        return MisreadError(self.place + words)

    def is_scalar(self) -> bool:
        return bool(self.leaves) and not self.leaves[0][0]

    def scalar(self, expected: str, parse: Callable[[str], object]) -> object:
        if not self.is_scalar():
            found = "not a list or a map" if self.leaves else "but there is nothing"
            raise self.error(f"expected {expected}, {found}")
        text = self.leaves[0][1]
        value = parse(text)
        if value is None:
            raise self.error(f"expected {expected}, not `{text}`")
        return value

    def member(self, key: str, leaves: list[Leaf]) -> "Yaml":
        return Yaml(leaves, f"{self.place}`{key}`: ")

    def members(self) -> dict[str, "Yaml"]:
        if self.is_scalar():
            raise self.error(f"expected a map, not `{self.leaves[0][1]}`")
        return {
            key: self.member(key, [(path[1:], text) for path, text in leaves])
            for key, leaves in groupby(self.leaves, lambda leaf: leaf[0][0])
        }

    def items(self) -> list["Yaml"]:
        # As elsewhere in a policy, one scalar may stand without the list.
        if self.is_scalar():
            return [self]
        members = self.members()
        if not all(map(str.isdecimal, members)):
            raise self.error("expected a list, not a map")
        return [Yaml(item.leaves, f"{self.place}item {int(key) + 1}: ") for key, item in members.items()]


Reader = Callable[[Yaml], Any]


@cache
def reader(kind: Any) -> Reader:
    """How to read a value as a type. Those of keys are worked out in the build, and not for each job."""
    if kind in _SCALARS:
        return lambda value: value.scalar(*_SCALARS[kind])
    if is_typeddict(kind):
        return _record(kind)
    container, inner = get_origin(kind), get_args(kind)
    if container is Literal and all(isinstance(choice, str) for choice in inner):
        expected = " or ".join(f"`{choice}`" for choice in inner)
        return lambda value: value.scalar(expected, lambda text: text if text in inner else None)
    if container is list:
        read = reader(inner[0])
        return lambda value: [read(item) for item in value.items()]
    if container is dict and inner[0] is str:
        read = reader(inner[1])
        return lambda value: {key: read(member) for key, member in value.members().items()}
    if container in (Union, UnionType):
        read = reader(without_none(kind))
        return lambda value: read(value) if value.leaves else None
    raise TypeError(f"a policy's value cannot be read as {kind}")


def _record(kind: Any) -> Reader:
    readers = {key: reader(hint) for key, hint in get_type_hints(kind).items()}
    # Under postponed annotations, `__optional_keys__` misses the keys that are marked `NotRequired`.
    marks = {key: get_origin(hint) for key, hint in get_type_hints(kind, include_extras=True).items()}
    optional = {key for key, mark in marks.items() if mark is NotRequired} | kind.__optional_keys__

    def read(value: Yaml) -> dict[str, object]:
        members = value.members()
        for key in members:
            if key not in readers:
                raise value.error(f"unknown key `{key}`")
        return {
            key: read_member(members.get(key) or value.member(key, []))
            for key, read_member in readers.items()
            if key in members or key not in optional
        }

    return read


def without_none(kind: Any) -> Any:
    """`T` for `T | None`, and any other type as it is."""
    if get_origin(kind) not in (Union, UnionType):
        return kind
    choices = [choice for choice in get_args(kind) if choice is not NoneType]
    if len(choices) != 1:
        raise TypeError(f"{kind} may be one type or None, but not several types")
    return choices[0]
