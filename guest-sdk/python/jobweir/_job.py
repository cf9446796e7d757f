"""What a hook sees and what it gives back: the job, the site's grants, and changes."""

from typing import Any, Protocol, Self, TypeVar, cast, overload

from ._value import Value, lift, lower
from ._yaml import Leaf, MisreadError, Yaml, reader
from .field import Field, Writable

T = TypeVar("T")
Default = TypeVar("Default")


class Refusal(Exception):  # noqa: N818
    """Refuses the job with this message or, at load, the policy. `generate` may give several messages."""

    def __init__(self, message: str, *more: str) -> None:
        super().__init__(message, *more)

    def __str__(self) -> str:
        return "; ".join(map(str, self.args))


class Changes:
    """What an action does to an accepted job. Writing a field that it did not declare fails the call."""

    def __init__(self) -> None:
        self._edits: dict[str, Value | None] = {}
        self._warnings: list[str] = []

    def set(self, field: Writable[T], value: T) -> Self:
        """Replaces a field whole."""
        self._edits[field.name] = lower(field.name, field._kind, value)
        return self

    def unset(self, field: Writable[T]) -> Self:
        """Unsets a field."""
        self._edits[field.name] = None
        return self

    def warn(self, text: str) -> Self:
        """Tells the user something."""
        self._warnings.append(str(text))
        return self

    @property
    def warnings(self) -> list[str]:
        """What the user is to be told."""
        return list(self._warnings)

    def get(self, field: Writable[T]) -> T | None:
        """What a field is being set to."""
        return _typed(field, self._edits.get(field.name))


class Host(Protocol):
    """The host's functions. Their bindings exist only in a build, so the rest of the package takes this."""

    def get(self, field: str) -> Value | None: ...
    def is_specified(self, field: str) -> bool: ...
    def settings(self, path: list[str]) -> list[Leaf]: ...
    def facts(self, path: list[str]) -> list[Leaf]: ...
    def list_files(self) -> list[str]: ...
    def read_file(self, path: str) -> bytes | None: ...
    def look_up(self, file: str, path: list[str]) -> list[Leaf]: ...
    def inherited_matches(self) -> bool: ...
    def inherited_validate(self) -> bool: ...
    def inherited_apply(self) -> Changes: ...
    def log(self, line: str) -> None: ...


class Site:
    """What the extension's entry in the policy gives it."""

    def __init__(self, host: Host) -> None:
        self._host = host

    @overload
    def setting(self, name: str, kind: type[T]) -> T: ...
    @overload
    def setting(self, name: str, kind: type[T], default: Default) -> T | Default: ...
    def setting(self, name: str, kind: Any, default: object = ...) -> object:
        """One member of `Settings`, read as a type. Without a default, it must be there."""
        value = Yaml(self._host.settings([name]), f"setting `{name}`: ")
        return reader(kind)(value) if value.leaves or default is ... else default

    def settings(self, kind: type[T]) -> T:
        """All of `Settings`. Read as a `TypedDict`, a misspelt one is an error."""
        return cast(T, reader(cast(Any, kind))(Yaml(self._host.settings([]), "`Settings`: ")))

    def files(self) -> list[str]:
        """The sorted paths of the files under `Files`."""
        return self._host.list_files()

    def read(self, path: str) -> bytes:
        """The content of one of those files."""
        content = self._host.read_file(path)
        if content is None:
            raise MisreadError(f"there is no `{path}` under `Files`")
        return content

    def look_up(self, file: str, path: list[str], kind: type[T]) -> T | None:
        """Looks a key up in a CSV or JSON file, which the host has indexed. `path` may go on to a column."""
        found = Yaml(self._host.look_up(file, path), f"`{'.'.join(path)}` in `{file}`: ")
        return cast(T, reader(cast(Any, kind))(found)) if found.leaves else None

    def read_text(self, path: str) -> str:
        """The text of one of those files."""
        try:
            return self.read(path).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise MisreadError(f"`{path}` is not UTF-8") from None


class Job:
    """The job being judged. Reading a field that the hook did not declare fails the call."""

    label: str
    """The queue or rule that holds the key; empty in a derived field or a hook."""

    def __init__(self, host: Host, label: str) -> None:
        self._host = host
        self.label = label

    def get(self, field: Field[T]) -> T | None:
        """A field's value, which may be Slurm's default or an estimate."""
        return _typed(field, self._host.get(field.name))

    def is_specified(self, field: Field[T]) -> bool:
        """Whether a field counts as set."""
        return self._host.is_specified(field.name)

    def facts(self, path: list[str], kind: type[T]) -> T:
        """The cluster's facts under a path such as `["partitions", "gpu"]`. The hook must read `FACTS`."""
        return cast(T, reader(cast(Any, kind))(Yaml(self._host.facts(path), f"facts `{'.'.join(path)}`: ")))

    def log(self, line: str) -> None:
        """Adds a line to the controller's log and to `explain`."""
        self._host.log(str(line))


def _typed(field: Field[T], value: Value | None) -> T | None:
    return None if value is None else cast(T, lift(field.name, field._kind, value))
