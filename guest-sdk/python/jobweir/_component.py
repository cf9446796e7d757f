"""The exported functions, each of which finds an author's method by name and runs it."""

import importlib
import sys
import traceback
from collections.abc import Callable
from functools import wraps
from pathlib import PurePath
from typing import Any, ParamSpec, TypeVar

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import derived_job, logical_queue
from wit_world.imports import report, types

from . import _points
from ._catalogue import Catalogue, Entry, verdict
from ._config import document
from ._host import Sandbox, lift_leaves, lower_changes, lower_value
from ._job import Job, Refusal, Site
from ._value import KINDS, lower
from ._yaml import MisreadError, Yaml, reader

P = ParamSpec("P")
T = TypeVar("T")

# Nothing is to be left in the author's folder.
sys.dont_write_bytecode = True
# The component holds only the modules that the build imported, and the standard library leaves these until
# they are first used.
for _late in ("_strptime", "encodings.ascii", "encodings.latin_1", "encodings.utf_8_sig", "unicodedata"):
    importlib.import_module(_late)
_EXTENSION = importlib.import_module("extension")
_CATALOGUE = Catalogue(_EXTENSION)
_FOLDER = f"{PurePath(str(_EXTENSION.__file__)).parent}/"
_HOST = Sandbox()
_INSTANCES: dict[type[_points.Point], _points.Point] = {}
_SECTIONS = {
    "criterion": logical_queue.Section.MATCHING_CRITERIA,
    "requirement": logical_queue.Section.REQUIREMENTS,
    "action": logical_queue.Section.APPLY,
}
_STAGES = ("before-queues", "after-queues")
_TRACEBACK_LINES = 12
_AT_LOAD = (Refusal, MisreadError)


def _export(
    *answers: type[Exception], error: Callable[[Exception], object] = str
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Makes the exceptions in `answers` the function's error result, and any other a failure."""

    def guard(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def guarded(*arguments: P.args, **named: P.kwargs) -> T:
            try:
                return function(*arguments, **named)
            except answers as answer:
                raise Err(error(answer)) from None
            except BaseException as exception:
                hint = "; import it at the top of a file" if isinstance(exception, ImportError) else ""
                report.fail(f"{type(exception).__name__}: {exception}{_log_traceback(exception)}{hint}")
                raise

        return guarded

    return guard


def _log_traceback(exception: BaseException) -> str:
    """Logs the calls in the author's own files, and says where the innermost is."""
    calls = [
        (f"{frame.f_code.co_filename.removeprefix(_FOLDER)}:{line}", frame.f_code.co_name)
        for frame, line in traceback.walk_tb(exception.__traceback__)
        if frame.f_code.co_filename.startswith(_FOLDER)
    ]
    for place, function in calls[-_TRACEBACK_LINES:]:
        report.log(f"traceback: {place} in {function}")
    return f" at {calls[-1][0]}" if calls else ""


def _instance(owner: type[_points.Point]) -> Any:
    if owner not in _INSTANCES:
        _INSTANCES[owner] = owner(Site(_HOST))
    return _INSTANCES[owner]


def _entries(point: type[_points.Point], *roles: str) -> list[Entry]:
    # A bad setting is to stop the policy, and not each job.
    for owner in _CATALOGUE.classes:
        if issubclass(owner, point):
            _instance(owner)
    return [entry for entry in _CATALOGUE.entries.values() if entry.declared.role in roles]


def _declaration(entry: Entry) -> types.Declaration:
    declared = entry.declared
    return types.Declaration(declared.name, entry.description, declared.reads, declared.writes)


def _read(entry: Entry, argument: list[types.Leaf]) -> object:
    return reader(entry.kind)(Yaml(lift_leaves(argument)))


def _call(name: str, label: str = "", argument: list[types.Leaf] | None = None) -> object:
    entry = _CATALOGUE.entries[name]
    value = [] if argument is None else [_read(entry, argument)]
    return getattr(_instance(entry.owner), entry.method)(Job(_HOST, label), *value)


class LogicalQueue(exports.LogicalQueue):
    @_export(*_AT_LOAD)
    def keys(self) -> list[logical_queue.Key]:
        entries = _entries(_points.LogicalQueue, *_SECTIONS)
        return [logical_queue.Key(_SECTIONS[entry.declared.role], _declaration(entry)) for entry in entries]

    @_export(*_AT_LOAD)
    def check(self, key: str, argument: list[types.Leaf]) -> None:
        entry = _CATALOGUE.entries[key]
        value = _read(entry, argument)
        if entry.declared.check:
            entry.declared.check(value)

    @_export()
    def matches(self, key: str, label: str, argument: list[types.Leaf]) -> bool:
        return verdict(key, _call(key, label, argument))

    @_export(Refusal)
    def validate(self, key: str, label: str, argument: list[types.Leaf]) -> bool:
        return verdict(key, _call(key, label, argument))

    @_export(Refusal)
    def apply(self, key: str, label: str, argument: list[types.Leaf]) -> types.Changes:
        return lower_changes(_call(key, label, argument))


class DerivedJob(exports.DerivedJob):
    @_export(*_AT_LOAD)
    def fields(self) -> list[derived_job.Field]:
        entries = _entries(_points.DerivedJob, "field")
        return [derived_job.Field(KINDS[entry.kind], _declaration(entry)) for entry in entries]

    @_export(*_AT_LOAD)
    def hooks(self) -> list[derived_job.Hook]:
        entries = _entries(_points.DerivedJob, *_STAGES)
        return [derived_job.Hook(entry.declared.role, _declaration(entry)) for entry in entries]

    @_export()
    def derive(self, field: str) -> types.Value | None:
        return lower_value(lower(field, _CATALOGUE.entries[field].kind, _call(field)))

    @_export(Refusal)
    def run(self, hook: str) -> types.Changes:
        return lower_changes(_call(hook))


class SiteConfig(exports.SiteConfig):
    @_export(*_AT_LOAD, error=lambda answer: [str(message) for message in answer.args])
    def generate(self) -> str:
        return document(_instance(_CATALOGUE.configs[0]).generate() if _CATALOGUE.configs else {})
