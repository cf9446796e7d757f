"""Finds the classes and declared methods of `extension.py`. It runs in the build, so a mistake stops that."""

import inspect
from dataclasses import dataclass
from types import ModuleType
from typing import Any, get_type_hints

from ._points import DECLARED, Declared, DerivedJob, LogicalQueue, Point, SiteConfig
from ._value import KINDS
from ._yaml import reader, without_none

KEY_ROLES = ("criterion", "requirement", "action")


@dataclass(frozen=True)
class Entry:
    """A key, a field or a hook."""

    declared: Declared
    owner: type[Point]
    method: str
    description: str
    kind: Any
    """The type of a key's value, or of a field."""


class Catalogue:
    """All that an extension offers."""

    def __init__(self, module: ModuleType) -> None:
        self.classes = _most_derived(module)
        if not self.classes:
            raise TypeError("extension.py has no subclass of LogicalQueue, DerivedJob or SiteConfig")
        self.configs = [owner for owner in self.classes if issubclass(owner, SiteConfig)]
        if len(self.configs) > 1:
            raise TypeError("extension.py has more than one SiteConfig")
        for owner in filter(inspect.isabstract, self.classes):
            raise TypeError(f"{owner.__name__} has no method {min(vars(owner)['__abstractmethods__'])}()")
        self.entries: dict[str, Entry] = {}
        for owner in self.classes:
            for entry in entries_of(owner):
                if entry.declared.name in self.entries:
                    raise TypeError(f"`{entry.declared.name}` is declared twice")
                self.entries[entry.declared.name] = entry


def entries_of(owner: type[Point]) -> list[Entry]:
    """The keys, fields and hooks of one class."""
    return [_entry(owner, method, declared) for method, declared in _declarations(owner)]


def verdict(key: str, answer: object) -> bool:
    """The answer of a criterion or a requirement. A forgotten `return` must not pass for one."""
    if not isinstance(answer, bool):
        raise TypeError(f"`{key}` must return True or False, not {answer!r}")
    return answer


def _most_derived(module: ModuleType) -> list[type[Point]]:
    classes = dict.fromkeys(value for value in vars(module).values() if inspect.isclass(value))
    points = [it for it in classes if issubclass(it, Point) and it.__module__ != Point.__module__]
    return [it for it in points if not any(it in other.__mro__[1:] for other in points)]


def _declarations(owner: type[Point]) -> list[tuple[str, Declared]]:
    """In the order written. A method that overrides a declared one keeps that declaration, or has its own."""
    methods = {
        name: getattr(member, DECLARED)
        for base in reversed(owner.__mro__)
        for name, member in vars(base).items()
        if hasattr(member, DECLARED)
    }
    return [(name, declared) for name, declarations in methods.items() for declared in declarations]


def _entry(owner: type[Point], name: str, declared: Declared) -> Entry:
    method = getattr(owner, name)
    point = LogicalQueue if declared.role in KEY_ROLES else DerivedJob
    if not issubclass(owner, point):
        raise TypeError(f"{owner.__name__} must subclass {point.__name__} to declare `{declared.name}`")
    hints = get_type_hints(method)
    kind = None
    if point is LogicalQueue:
        parameters = list(inspect.signature(method).parameters)
        if len(parameters) != len(("self", "job", "value")) or parameters[-1] not in hints:
            raise TypeError(f"{method.__qualname__} must take (self, job, value: TYPE)")
        kind = hints[parameters[-1]]
        reader(kind)
    elif declared.role == "field":
        kind = without_none(hints.get("return"))
        if kind not in KINDS:
            kinds = "bool, int, float, str, list[str], Minutes or Megabytes"
            raise TypeError(f"{method.__qualname__} must be annotated to return {kinds}")
    return Entry(declared, owner, name, (inspect.getdoc(method) or "").partition("\n")[0], kind)
