"""Writes what a `SiteConfig` returns as the host reads it. Whatever text is in it stays text."""

import json
import re
from collections.abc import Mapping

from ._value import Megabytes, Minutes

# The host reads no templates in these keys of a queue or a rule, so nothing is to be escaped.
_VERBATIM = ("Label", "Description", "Class")
_UNPRINTABLE = re.compile(r"[^ -~]")


class Template(str):
    """Text in which `${...}` is filled in. Do not build it from names that others chose."""

    __slots__ = ()


def document(config: Mapping[str, object]) -> str:
    """One line for each table, rule and queue, so that an error in one shows it alone."""
    lines = []
    for section, members in config.items():
        write = _term if section == "tables" else _body
        if members:
            lines.append(f"{_quoted(section)}:")
        if isinstance(members, Mapping):
            lines += [f"  {_quoted(name)}: {write(member)}" for name, member in members.items()]
        elif isinstance(members, list | tuple):
            lines += [f"  - {write(member)}" for member in members]
        else:
            raise TypeError(f"`{section}` must be a dict or a list")
    return "\n".join(lines) or "{}"


def _body(body: object) -> str:
    if not isinstance(body, Mapping):
        raise TypeError(f"a queue or a rule must be a dict, not {body!r}")
    members = (f"{_quoted(key)}: {_term(value, escape=key not in _VERBATIM)}" for key, value in body.items())
    return "{" + ", ".join(members) + "}"


def _term(value: object, *, escape: bool = False) -> str:
    if isinstance(value, Minutes | Megabytes) and value == Minutes.UNLIMITED:
        return "unlimited" if isinstance(value, Minutes) else "all"
    if value is None or isinstance(value, int | float):
        return json.dumps(value, allow_nan=False)
    if isinstance(value, str):
        return _quoted(value.replace("${", "$${") if escape and not isinstance(value, Template) else value)
    if isinstance(value, set | frozenset):
        value = sorted(value)
    if isinstance(value, list | tuple):
        return "[" + ", ".join(_term(item, escape=escape) for item in value) + "]"
    if isinstance(value, Mapping):
        members = (f"{_quoted(key)}: {_term(member, escape=escape)}" for key, member in value.items())
        return "{" + ", ".join(members) + "}"
    raise TypeError(f"a policy cannot hold a {type(value).__name__}")


def _quoted(text: object) -> str:
    plain = str(text).replace("\\", "\\\\").replace('"', '\\"')
    return '"' + _UNPRINTABLE.sub(lambda found: f"\\U{ord(found[0]):08x}", plain) + '"'
