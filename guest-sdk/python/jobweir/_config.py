"""Writes what a `SiteConfig` returns as the host reads it. Whatever text is in it stays text."""

import json
import re
from collections.abc import Mapping

from ._value import Megabytes, Minutes

# The host reads no templates in these keys of a queue or a rule, so nothing is to be escaped.
_VERBATIM = ("Label", "Description", "Class")
# YAML forbids some characters that JSON allows, and takes others for the end of a line.
_UNPRINTABLE = re.compile(r"[^ -~\n]")
_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


class Template(str):
    """Text in which `${...}` is filled in. Do not build it from names that others chose."""

    __slots__ = ()


def document(config: Mapping[str, object]) -> str:
    """One line for each table, rule and queue, so that an error in one shows it alone."""
    lines = []
    for section, members in config.items():
        plain = _term if section == "tables" else _body
        if members:
            lines.append(f"{_json(section)}:")
        if isinstance(members, Mapping):
            lines += [f"  {_json(str(name))}: {_json(plain(member))}" for name, member in members.items()]
        elif isinstance(members, list | tuple):
            lines += [f"  - {_json(plain(member))}" for member in members]
        else:
            raise TypeError(f"`{section}` must be a dict or a list")
    return _UNPRINTABLE.sub(lambda found: f"\\U{ord(found[0]):08x}", "\n".join(lines)) or "{}"


def _body(body: object) -> object:
    if not isinstance(body, (dict, Mapping)):
        raise TypeError(f"a queue or a rule must be a dict, not {body!r}")
    return {key: _term(value, key not in _VERBATIM) for key, value in body.items()}


def _term(value: object, escape: bool = False) -> object:
    """The value in a form that JSON has. The commonest types come first, to save fuel."""
    if isinstance(value, str):
        return value.replace("${", "$${") if escape and not isinstance(value, Template) else value
    if isinstance(value, (Minutes, Megabytes)) and value == Minutes.UNLIMITED:
        return "unlimited" if isinstance(value, Minutes) else "all"
    if value is None or isinstance(value, (int, float)):
        return value
    if isinstance(value, (dict, Mapping)):
        return {key: _term(member, escape) for key, member in value.items()}
    if isinstance(value, (list, tuple)):
        return [_term(item, escape) for item in value]
    if isinstance(value, (set, frozenset)):
        return _term(sorted(value), escape)
    raise TypeError(f"a policy cannot hold a {type(value).__name__}")
