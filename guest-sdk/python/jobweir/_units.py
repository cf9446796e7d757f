"""Times and sizes as a policy spells them. A test holds these equal to the host's own readers."""

import re

from ._value import LARGEST, Megabytes, Minutes

_SCALED = re.compile(r"([0-9]+)\s*([a-z]+)")
_CLOCK = re.compile(r"[0-9]+(?:[-:][0-9]+)*")
_MINUTES = {"m": 1, "min": 1, "h": 60, "d": 24 * 60}
_KILOBYTES = {
    prefix + suffix: 1024**power for power, prefix in enumerate("kmgt") for suffix in ("", "b", "ib")
}
# The seconds in each part of a time, by the separators between the parts.
_SECONDS = {
    "": [60],
    ":": [60, 1],
    "::": [3600, 60, 1],
    "-": [86400, 3600],
    "-:": [86400, 3600, 60],
    "-::": [86400, 3600, 60, 1],
}


def minutes(text: str) -> Minutes | None:
    """Reads `30`, `4:00:00`, `2-0`, `90m`, `4h`, `2d` or `unlimited`. Seconds round up."""
    text = text.strip().lower()
    if text in ("unlimited", "infinite"):
        return Minutes.UNLIMITED
    number = _clock(text) if _CLOCK.fullmatch(text) else _scaled(text, _MINUTES)
    return None if number is None or number > LARGEST else Minutes(number)


def megabytes(text: str) -> Megabytes | None:
    """Reads `4096`, `4G`, `4GB` or `all`. Kilobytes round up."""
    text = text.strip().lower()
    if text == "all":
        return Megabytes.ALL
    kilobytes = _scaled(f"{text}m" if text.isdigit() else text, _KILOBYTES)
    return None if kilobytes is None or kilobytes > LARGEST else Megabytes((kilobytes + 1023) // 1024)


def _clock(text: str) -> int | None:
    seconds = _SECONDS.get("".join(mark for mark in text if mark in "-:"))
    if seconds is None:
        return None
    parts = map(int, text.replace("-", ":").split(":"))
    return (sum(part * each for part, each in zip(parts, seconds, strict=True)) + 59) // 60


def _scaled(text: str, units: dict[str, int]) -> int | None:
    found = _SCALED.fullmatch(text)
    return int(found[1]) * units[found[2]] if found and found[2] in units else None
