"""The values of a walk. A constant stands for itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec import Struct

from shapelint.findings import Span
from shapelint.source import syntax as s
from shapelint.source.facts import Framework, Kind, Phase, RawTransform
from shapelint.source.index import File

if TYPE_CHECKING:
    from shapelint.source.walk.classes import ClassValue
    from shapelint.source.walk.scopes import Scope

UNKNOWN = object()
CONSTANTS = (bool, int, float, str, type(None))


class FileNode(Struct, frozen=True):
    file: File
    node: s.Located

    @property
    def span(self) -> Span:
        return self.file.span(self.node)


class Passed(Struct, frozen=True):
    value: object
    site: FileNode


@dataclass(slots=True)
class Arguments:
    positional: list[Passed] = field(default_factory=list)
    keywords: dict[str, Passed] = field(default_factory=dict)
    unpacks: bool = False  # there may be more

    def passed(self, keyword: str, position: int | None = None) -> Passed | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return self.keywords.get(keyword)

    def get(self, keyword: str, position: int | None = None, default: object = UNKNOWN) -> object:
        passed = self.passed(keyword, position)
        return passed.value if passed else UNKNOWN if self.unpacks else default

    def values(self) -> list[object]:
        return [passed.value for passed in (*self.positional, *self.keywords.values())]

    def after(self, count: int, *consumed: str) -> Arguments:
        keywords = {key: each for key, each in self.keywords.items() if key not in consumed}
        return Arguments(self.positional[count:], keywords, self.unpacks)

    def preceded(self, value: object, site: FileNode) -> Arguments:
        return Arguments([Passed(value, site), *self.positional], self.keywords, self.unpacks)


class Library(Struct, frozen=True):
    name: str


_TYPE_CHECKING = Library("typing.TYPE_CHECKING")


@dataclass(slots=True, frozen=True)
class Package:
    """A module or package of the project."""

    path: str


@dataclass(slots=True, frozen=True)
class Unread:
    """A name in a file of plain array code, which is parsed only if a model is passed to it."""

    path: str
    name: str


@dataclass(slots=True, eq=False)
class Closure:
    node: s.Function
    scope: Scope
    owner: ClassValue | None
    defaults: dict[str, object] = field(default_factory=dict)  # those worked out so far
    marks: frozenset[str] = frozenset()  # what decorators made of it: "compact", "property"...
    alias: str = ""  # from `hk.name_like`
    walked: bool = False


@dataclass(slots=True, frozen=True)
class Member:
    """A method, bound to its receiver. `function` is none if the method is a library's."""

    receiver: object
    name: str
    function: Closure | None = None


@dataclass(slots=True, eq=False)
class Partial:
    function: object
    arguments: Arguments


@dataclass(slots=True, eq=False)
class Wrapped:
    """A function under a transform."""

    function: object
    transform: str
    raw: RawTransform | None


@dataclass(slots=True, eq=False)
class Pure:
    """What `hk.transform` returns."""

    function: object
    site: FileNode
    stateful: bool
    keyless: FileNode | None = None
    used: bool = False


@dataclass(slots=True, eq=False)
class Container:
    kind: Kind
    items: dict[object, Passed] | None  # by index or key; none if unknown
    born: object = None  # it can be changed exactly only in the circumstances it was made in
    holds: FileNode | None = None
    frozen_at: FileNode | None = None

    def add(self, key: object, item: Passed) -> None:
        if self.items is not None:
            self.items[key] = item
        self.holds = self.holds or held(item.value)


@dataclass(slots=True, eq=False)
class Array:
    shape: tuple[int | None, ...] | None


@dataclass(slots=True, eq=False)
class Token:
    """Something of which only the kind is known."""

    kind: Kind
    site: FileNode


@dataclass(slots=True, frozen=True)
class Super:
    instance: Instance
    after: ClassValue


@dataclass(slots=True, eq=False)
class Naming:
    """Where a module, parameter or variable sits among its parent's."""

    parent: Instance | None = None
    name: str = ""
    automatic: bool = False
    decided: bool = False
    round: int = 0
    numbering: int = 0
    compact_method: str = ""


@dataclass(slots=True, eq=False)
class Instance:
    cls: ClassValue
    site: FileNode
    serial: int
    arguments: Arguments
    born: object
    attributes: dict[str, object] = field(default_factory=dict)
    naming: Naming = field(default_factory=Naming)
    phase: Phase | None = None  # none while no method of it runs
    called: set[str] = field(default_factory=set)
    declared: set[str] = field(default_factory=set)  # names of its parameters so far
    constructor: Closure | None = None  # the latest entered
    initialised: bool = False  # the framework's own constructor has run
    escaped: bool = False  # code that was not followed has had it
    repeated: FileNode | None = None
    # linen
    bound: bool | None = None
    set_up: bool = False
    compact_method: str = ""
    called_at: FileNode | None = None  # from outside, most recently
    round: int = 0
    # Haiku: what the method that made it puts before its name.
    prefix: str = ""
    # Automatic names.
    numbering: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    miscounted: set[str] = field(default_factory=set)  # prefixes; "*" for all

    @property
    def framework(self) -> Framework:
        return self.cls.framework


def sequence(kind: Kind, items: Iterable[Passed], born: object = None) -> Container:
    made = Container(kind, {}, born)
    for index, item in enumerate(items):
        made.add(index, item)
    return made


def held(value: object) -> FileNode | None:
    """Where a module or NNX variable that is, or is in, `value` was made."""
    if isinstance(value, Container):
        return value.holds
    if isinstance(value, Instance) and value.framework:
        return value.site
    return value.site if isinstance(value, Token) and value.kind == Kind.MODULE else None


def join(one: object, other: object) -> object:
    """The value of something that may be either."""
    if one is other or (type(one) is type(other) and one == other):
        return one
    return UNKNOWN


def truth(value: object) -> bool | None:
    if isinstance(value, CONSTANTS):
        return bool(value)
    if isinstance(value, Container) and value.items is not None:
        return bool(value.items)
    return False if value == _TYPE_CHECKING else None


def contents(value: object) -> Iterator[object]:
    """`value` and all that is known to be inside it."""
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        yield value
        if isinstance(value, Container) and value.items:
            pending += [item.value for item in value.items.values()]
        elif isinstance(value, Member):
            pending.append(value.receiver)
        elif isinstance(value, Partial):
            pending += [value.function, *value.arguments.values()]
        elif isinstance(value, Wrapped):
            pending.append(value.function)


def escape(values: Iterable[object], *, may_mutate: bool = True) -> None:
    """Forget what code that is not followed could change."""
    for outer in values:
        if outer is UNKNOWN or isinstance(outer, CONSTANTS):
            continue
        for value in list(contents(outer)):
            if isinstance(value, Instance):
                value.escaped = True
                value.miscounted.add("*")
            elif may_mutate and isinstance(value, Container) and value.kind != Kind.TUPLE:
                value.items = None


def traced(arguments: Arguments) -> Arguments:
    """The arguments as a transform passes them on: their shapes may have changed."""

    def forget(passed: Passed) -> Passed:
        if isinstance(passed.value, Array | Container):
            escape([passed.value], may_mutate=False)
            return Passed(UNKNOWN, passed.site)
        return passed

    keywords = {key: forget(passed) for key, passed in arguments.keywords.items()}
    return Arguments(list(map(forget, arguments.positional)), keywords, arguments.unpacks)
