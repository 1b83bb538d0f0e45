"""Follows what an expression held back through the source, one assignment or call at a time."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from shapelint.findings import Label, Span
from shapelint.graph.core.frames import Frame
from shapelint.graph.core.graph import Graph
from shapelint.graph.core.nodes import Value
from shapelint.graph.variables.expressions import Expressions, expressions_of
from shapelint.source.numbers import Place, argument_for, binding_of, settings_named
from shapelint.source.numbers.program import Function, callee_name

_MAX_ORIGINS = 200
_MANY_READS = 3
_ANY_ITEM = object()
_DISPLAYS = ast.Dict | ast.Tuple | ast.List | ast.DictComp | ast.ListComp | ast.Constant
# What these held, since the tracer does not watch them.
_UNWATCHED: dict[type, str] = {ast.Tuple: "tuple", ast.Dict: "dict", ast.DictComp: "dict"}
_UNWATCHED |= dict.fromkeys((ast.BoolOp, ast.GeneratorExp, ast.Starred, ast.Lambda), "?")


class Link(StrEnum):
    """How a value got from an expression to the one that read it. Each is worded for a label."""

    PART = "is used here"
    ASSIGNED = "is assigned here"
    PASSED = "is passed here"
    DEFAULT = "has its default here"
    RETURNED = "returns it here"
    NOT_RETURNED = "ends here, without a `return`"
    STORED = "is set here"
    ITEM = "gets an item here"
    FLAG = "is declared here"


class Origin(NamedTuple):
    """An expression that a value may have come through."""

    code: Expressions
    place: Place
    link: Link = Link.PART
    subject: str = "it"  # the variable, field or function, as a label names it
    callers: Sequence[Span] = ()  # of the function around it, innermost first
    keys: tuple[object, ...] = ()  # the value lies under these in what the expression held
    serves_many: bool = False  # a global or a field that is read in several places
    left_out_at: Span | None = None  # a call that takes this default, while another does not

    @property
    def span(self) -> Span:
        return self.code.span(self.place)

    @property
    def label(self) -> Label:
        return Label(self.span, f"{self.subject} {self.link}")

    @property
    def is_display(self) -> bool:
        """Whether it writes out a container or a constant."""
        return isinstance(self.place.node, _DISPLAYS)

    @property
    def callee(self) -> str:
        return callee_name(self.place.node) if isinstance(self.place.node, ast.Call) else ""

    @property
    def arrays(self) -> list[Value]:
        site = self.code.graph.site_at(self.span)
        return site.values if site else []

    @property
    def numbers(self) -> list[Any]:
        """The latest first."""
        if isinstance(self.place.node, ast.Constant):
            return [self.place.node.value]
        site = self.code.graph.site_at(self.span)
        return site.numbers if site else []

    @property
    def held(self) -> str:
        """The class that it last held: "?" if that is unknown, and empty if it never ran."""
        node = self.place.node
        if self.link is Link.NOT_RETURNED:
            return "NoneType"
        if isinstance(node, ast.Constant):
            return type(node.value).__name__
        return _UNWATCHED.get(type(node)) or self.code.graph.class_at(self.span)

    def slice(self, held: str = "") -> list[Origin]:
        """It and all that lies behind it, nearest first. With `held`, what held that class."""
        found, seen = [self], {self.place}
        for origin in found:
            for each in origin.sources(held):
                if each.place not in seen and len(found) < _MAX_ORIGINS:
                    seen.add(each.place)
                    found.append(each)
        return found

    def sources(self, held: str = "") -> list[Origin]:
        """Those directly behind it that ran, and may have held an object of the class `held`."""
        is_made_here = self.callee and self.arrays and held != "Tracer"
        return [
            each
            for each in self.behind()
            if each.held not in ("", "module") and not (is_made_here and each.link is Link.PART)
            if each.keys or held in each.held or each.held == "?"
        ]

    def behind(self, *, by_name: bool = False) -> Iterator[Origin]:
        """The expressions that it may have got its value from directly.

        `by_name` also takes whatever sets a key of that name, in any dict.
        """
        node, keys = self.place.node, self.keys
        match node:
            case ast.stmt() | ast.Attribute(attr="shape" | "size" | "ndim" | "dtype"):
                return
            case ast.Name():
                yield from self._bindings(node)
            case ast.Attribute(base, str(key)) | ast.Subscript(base, ast.Constant(str(key))):
                yield from self._settings(key) if by_name or isinstance(node, ast.Attribute) else ()
                yield self.part(base, (key, *keys))
            case ast.Call() | ast.Subscript() if returned := list(self._returns()):
                yield from returned
            case ast.Subscript(base, index):
                position = index.value if isinstance(index, ast.Constant) else _ANY_ITEM
                yield self.part(base, (position, *keys))
            case _ if keys and (items := _items(node, keys[0])):
                yield from (self.part(item, keys[1:]) for item in items)
            case _ if not (keys and self.is_display):
                yield from self.parts()

    def parts(self) -> Iterator[Origin]:
        """Its operands, or its arguments and the owner of its method."""
        node = self.place.node
        for child in ast.iter_child_nodes(node) if not isinstance(node, ast.Lambda) else ():
            if isinstance(child, ast.keyword) or child is getattr(node, "func", None):
                child = getattr(child, "value", node)
            part = child.iter if isinstance(child, ast.comprehension) else child
            if isinstance(part, ast.expr) and part is not node:
                yield self.part(part, self.keys)

    def part(self, node: ast.expr, keys: tuple[object, ...] = ()) -> Origin:
        place = Place(self.place.path, node)
        return Origin(self.code, place, Link.PART, self.subject, self.callers, keys)

    def _bindings(self, name: ast.Name) -> Iterator[Origin]:
        program, subject = self.code.program, f"`{name.id}`"
        for stored in program.stores_into(name):
            yield self.part(stored, self.keys[1:])._replace(link=Link.ITEM, subject=subject)
        binding = binding_of(program, self.place.path, name)
        is_shared = binding.is_global and program.reads_of(name.id) >= _MANY_READS
        for value in binding.values:
            keys = (*_position(next(program.enclosing(value.node)), name.id), *self.keys)
            yield Origin(self.code, value, Link.ASSIGNED, subject, self.callers, keys, is_shared)
        if binding.function is not None:
            yield from self._arguments(binding.function, name.id)

    def _arguments(self, function: Function, name: str) -> Iterator[Origin]:
        """What a parameter may have been given. Its default comes last."""
        code, path, subject = self.code, self.place.path, f"`{name}`"
        calls = list(code.calls(path, function, name, self.callers))
        for where, call, outer in calls:
            if given := argument_for(function, name, call):
                yield Origin(code, Place(where, given), Link.PASSED, subject, outer, self.keys)
        without = [Place(p, call) for p, call, _ in calls if not argument_for(function, name, call)]
        if (without or not calls) and (default := argument_for(function, name, None)):
            others = code.program.named(code.program.called_as(function), ast.Call)
            is_odd = without and any(argument_for(function, name, call) for _, call in others)
            origin = Origin(code, Place(path, default), Link.DEFAULT, subject, keys=self.keys)
            yield origin._replace(left_out_at=code.span(without[0])) if is_odd else origin

    def _settings(self, name: str) -> Iterator[Origin]:
        """For `self.name`, what sets it in its own class, if anything does."""
        program, node = self.code.program, self.place.node
        settings = settings_named(program, name)
        if ast.unparse(node) == f"self.{name}":
            settings = [s for s in settings if s.owner == program.class_of(node)] or settings
        for value, subject, _, is_flag in settings:
            is_shared = program.reads_of(name) >= _MANY_READS and not is_flag
            link = Link.FLAG if is_flag else Link.STORED
            yield Origin(self.code, value, link, subject, (), self.keys, is_shared)

    def _returns(self) -> Iterator[Origin]:
        for path, function in self.code.callees(self.place):
            name, callers = f"`{getattr(function, 'name', 'lambda')}`", [self.span, *self.callers]
            for result, is_yielded in self.code.program.results_of(function):
                link = Link.NOT_RETURNED if isinstance(result, ast.stmt) else Link.RETURNED
                keys = self.keys[is_yielded:]
                yield Origin(self.code, Place(path, result), link, name, callers, keys)


def _position(statement: ast.AST, name: str) -> tuple[object, ...]:
    """Which part of its value an unpacking or a loop gives to `name`."""
    is_loop = isinstance(statement, ast.For | ast.comprehension)
    target = getattr(statement, "target", None) or getattr(statement, "targets", [None])[0]
    names = [getattr(part, "id", "") for part in getattr(target, "elts", ())]
    return (*[_ANY_ITEM] * is_loop, *([names.index(name)] if name in names else ()))


def _items(node: ast.expr, key: object) -> list[ast.expr]:
    """What a display, or a constructor's call, puts under `key`."""
    match node:
        case ast.Call(keywords=keywords):
            return [keyword.value for keyword in keywords if keyword.arg == key]
        case ast.Dict(names, values):
            pairs = zip(names, values, strict=True)
            return [v for name, v in pairs if key in (_ANY_ITEM, getattr(name, "value", None))]
        case ast.Tuple(items) | ast.List(items):
            return items[key:][:1] if isinstance(key, int) else items
    return [node.elt] if isinstance(node, ast.ListComp) else []


def origins_at(graph: Graph, span: Span, stack: Frame | None = None) -> list[Origin]:
    """The expressions that `span` may stand for, the likeliest first."""
    code, callers = expressions_of(graph), stack.user_spans[1:] if stack else []
    return [Origin(code, place, callers=callers) for place in code.at(span)]


def operands_at(graph: Graph, span: Span, stack: Frame | None = None) -> list[Origin]:
    """The arguments, or the other parts, of the expression at `span`."""
    return [part for whole in origins_at(graph, span, stack)[:1] for part in whole.parts()]
