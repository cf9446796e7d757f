"""The three extension points, and the decorators that declare a subclass's keys, fields and hooks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ._job import Changes, Job, Site
from .field import Field, Writable


class Point:
    """What the points share. One class may subclass several of them."""

    def __init__(self, site: Site) -> None:
        """Runs at load, where an error stops the policy, and again for each job that needs the class."""
        self.site = site


class LogicalQueue(Point):
    """Adds keys to queues and rules, with `@criterion`, `@requirement` and `@action`.

    A key with a built-in key's name overrides it in the queues whose `Class` is this extension, and
    reaches the built-in one through `super()`.
    """

    def matches(self) -> bool:
        """What the built-in criterion would answer."""
        return self.site._host.inherited_matches()

    def validate(self) -> bool:
        """What the built-in requirement would answer. It may raise a `Refusal`."""
        return self.site._host.inherited_validate()

    def apply(self) -> Changes:
        """What the built-in action would do. Its writes count as declared. It may raise a `Refusal`."""
        return self.site._host.inherited_apply()


class DerivedJob(Point):
    """Adds fields with `@derived_field`, and hooks with `@before_queues` and `@after_queues`."""


class SiteConfig(Point, ABC):
    """Adds to the policy as it loads."""

    @abstractmethod
    def generate(self) -> Mapping[str, object]:
        """Returns any of `queues`, `preprocess`, `postprocess` and `tables`, laid out as in a policy."""


@dataclass(frozen=True)
class Declared:
    """What a decorator says of a method."""

    role: str
    name: str
    reads: list[str]
    writes: list[str]
    check: Callable[[Any], object] | None


DECLARED = "_jobweir_declared"
"""The attribute in which a method keeps its declarations."""

Method = TypeVar("Method", bound=Callable[..., object])
Test = TypeVar("Test", bound=Callable[[Any, Job, Any], bool])
Action = TypeVar("Action", bound=Callable[[Any, Job, Any], Changes | None])
Derivation = TypeVar("Derivation", bound=Callable[[Any, Job], float | str | list[str] | None])
Hook = TypeVar("Hook", bound=Callable[[Any, Job], Changes | None])
Reads = Sequence[Field[Any]]
Writes = Sequence[Writable[Any]]
Check = Callable[[Any], object] | None


def criterion(name: str, *, reads: Reads = (), check: Check = None) -> Callable[[Test], Test]:
    """Makes a method `(self, job, value) -> bool` a key of `MatchingCriteria`.

    The key's value is read as the annotation of `value` says. At load it is also given to `check`, which
    may raise a `Refusal`. The first line of the method's docstring goes into the schema and the reference.
    """
    return _declare("criterion", name, reads, (), check)


def requirement(name: str, *, reads: Reads = (), check: Check = None) -> Callable[[Test], Test]:
    """Likewise a key of `Requirements`, named `Require...`. False refuses the job in the host's words."""
    return _declare("requirement", name, reads, (), check)


def action(
    name: str, *, reads: Reads = (), writes: Writes = (), check: Check = None
) -> Callable[[Action], Action]:
    """Likewise a key of `Apply`, which returns its changes, if it has any."""
    return _declare("action", name, reads, writes, check)


def derived_field(name: str, *, reads: Reads = ()) -> Callable[[Derivation], Derivation]:
    """Makes a method `(self, job)` a field of the type that it is annotated to return."""
    return _declare("field", name, reads, (), None)


def before_queues(name: str, *, reads: Reads = (), writes: Writes = ()) -> Callable[[Hook], Hook]:
    """Makes a method `(self, job)` an action for every job, after the last rule of `preprocess`."""
    return _declare("before-queues", name, reads, writes, None)


def after_queues(name: str, *, reads: Reads = (), writes: Writes = ()) -> Callable[[Hook], Hook]:
    """Makes a method `(self, job)` an action for every job, before the first rule of `postprocess`."""
    return _declare("after-queues", name, reads, writes, None)


def _declare(role: str, name: str, reads: Reads, writes: Writes, check: Check) -> Callable[[Method], Method]:
    declared = Declared(role, name, [field.name for field in reads], [field.name for field in writes], check)

    def mark(method: Method) -> Method:
        setattr(method, DECLARED, [declared, *getattr(method, DECLARED, [])])
        return method

    return mark
