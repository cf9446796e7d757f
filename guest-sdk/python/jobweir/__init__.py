"""Write a jobweir extension in Python: subclass a point in `extension.py`, and build it."""

from . import field
from ._config import Template
from ._job import Changes, Job, Refusal, Site
from ._points import (
    DerivedJob,
    LogicalQueue,
    SiteConfig,
    action,
    after_queues,
    before_queues,
    criterion,
    derived_field,
    requirement,
)
from ._value import Megabytes, Minutes

__all__ = [
    "Changes",
    "DerivedJob",
    "Job",
    "LogicalQueue",
    "Megabytes",
    "Minutes",
    "Refusal",
    "Site",
    "SiteConfig",
    "Template",
    "action",
    "after_queues",
    "before_queues",
    "criterion",
    "derived_field",
    "field",
    "requirement",
]
