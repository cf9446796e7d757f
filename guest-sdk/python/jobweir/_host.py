"""The host's functions, through the bindings that componentize-py generates."""

from componentize_py_types import Err
from wit_world.imports import cluster, inherited, job, report, site, types

from ._job import Changes, Refusal
from ._value import Value
from ._yaml import Leaf, MisreadError


class Sandbox:
    """The real `Host`."""

    def get(self, field: str) -> Value | None:
        value = job.get(field)
        return None if value is None else value.value

    def is_specified(self, field: str) -> bool:
        return job.is_specified(field)

    def settings(self, path: list[str]) -> list[Leaf]:
        return lift_leaves(site.settings(path))

    def facts(self, path: list[str]) -> list[Leaf]:
        return lift_leaves(cluster.facts(path))

    def list_files(self) -> list[str]:
        return site.list_files()

    def read_file(self, path: str) -> bytes | None:
        return site.read_file(path)

    def look_up(self, file: str, path: list[str]) -> list[Leaf]:
        try:
            return lift_leaves(site.look_up(file, path))
        except Err as error:
            raise MisreadError(error.value) from None

    def inherited_matches(self) -> bool:
        return inherited.matches()

    def inherited_validate(self) -> bool:
        try:
            return inherited.validate()
        except Err as error:
            raise Refusal(error.value) from None

    def inherited_apply(self) -> Changes:
        try:
            answer = inherited.apply()
        except Err as error:
            raise Refusal(error.value) from None
        changes = Changes()
        changes._edits = {edit.field: edit.value.value if edit.value else None for edit in answer.edits}
        changes._warnings = answer.warnings
        return changes

    def log(self, line: str) -> None:
        report.log(line)


def lift_leaves(leaves: list[types.Leaf]) -> list[Leaf]:
    return [(leaf.path, leaf.text) for leaf in leaves]


def lower_value(value: Value | None) -> types.Value | None:
    if value is None:
        return None
    if isinstance(value, bool):
        return types.Value_Flag(value)
    return types.Value_Number(value) if isinstance(value, int) else types.Value_Text(value)


def lower_changes(changes: object) -> types.Changes:
    if changes is None:
        return types.Changes([], [])
    if not isinstance(changes, Changes):
        raise TypeError(f"an action must return Changes or None, not {changes!r}")
    edits = [types.Edit(field, lower_value(value)) for field, value in changes._edits.items()]
    return types.Changes(edits, changes._warnings)
