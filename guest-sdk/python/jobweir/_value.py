"""The values of fields, as they cross to the host and as an author's code sees them."""

from typing import Any, ClassVar

Value = bool | int | str
"""A field's value without its unit."""

LARGEST = 2**63 - 1
_MILLION = 1_000_000


class Minutes(int):
    """A time."""

    UNLIMITED: ClassVar["Minutes"]
    """No time limit: above every bound."""


class Megabytes(int):
    """A size."""

    ALL: ClassVar["Megabytes"]
    """All of a node's memory: above every bound."""


Minutes.UNLIMITED = Minutes(LARGEST)
Megabytes.ALL = Megabytes(LARGEST)

KINDS: dict[object, str] = {
    bool: "flag",
    int: "count",
    str: "text",
    Minutes: "minutes",
    Megabytes: "megabytes",
    float: "fraction",
    list[str]: "names",
}
"""The types that a field may have, with what the host calls them."""

_CROSSES_AS = {"flag": bool, "text": str, "names": str}


def lift(field: str, kind: Any, value: Value) -> Any:
    """The host's value as the field's type."""
    if type(value) is not _CROSSES_AS.get(KINDS[kind], int):
        raise TypeError(f"`{field}` is not of the kind `{KINDS[kind]}`")
    if KINDS[kind] == "names":
        return [name for name in str(value).split(",") if name]
    return int(value) / _MILLION if kind is float else kind(value)


def lower(field: str, kind: Any, value: object) -> Value | None:
    """An author's value as the host takes it. The host checks it against the field."""
    if value is None or isinstance(value, bool | str):
        return value
    if kind is float and isinstance(value, int | float):
        value = round(value * _MILLION)
    if isinstance(value, int) and abs(value) <= LARGEST:
        return int(value)
    if isinstance(value, list):
        return ",".join(value)
    raise TypeError(f"`{field}`, of the kind `{KINDS[kind]}`, cannot hold {value!r}")
