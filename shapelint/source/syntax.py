"""A small syntax tree: what analysis needs of libcst's, in a form that is quick to cache.

`start` and `end` are offsets into the file's text.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import astuple


class Located(Struct, array_like=True, tag=True, gc=False):
    start: int
    end: int


class Name(Located):
    id: str


class Attribute(Located):
    base: Node
    name: str


class Literal(Located):
    value: bool | int | float | str | None


class Argument(Located):
    keyword: str  # "" if positional, "*" or "**" if unpacked
    value: Node


class CallExpression(Located):
    function: Node
    arguments: list[Argument]


class Display(Located):
    kind: str  # "list", "tuple" or "dict", whose items are keys and values in turn
    items: list[Node]


class Operation(Located):
    """`operator` is the name of libcst's class for it, or "" where it does not matter."""

    operator: str
    operands: list[Node]


class Comprehension(Located):
    kind: str  # as for Display, or "" where it does not matter
    loop: Loop  # its innermost body is one Collect


class Collect(Located):
    items: list[Node]


class Parameter(Located):
    name: str
    kind: str  # "", "keyword", "*" or "**"
    annotation: Node | None
    default: Node | None


class Definition(Located):
    parameters: list[Parameter]
    body: list[Node]
    local_names: list[str]
    suspends: bool  # a generator or coroutine: calling it does not run it


class Function(Located):
    """A `def`, located at its name, or a lambda, which has none. It may not be parsed yet."""

    name: str
    decorators: list[Node]
    signature: list[str]  # the parameters' names; "*" and "**" stand for the variadic ones
    body_start: int  # of the first statement after any docstring
    body_end: int
    parsed: Definition | None
    source: str = ""  # until it is parsed

    @property
    def definition(self) -> Definition:
        if self.parsed is None:
            from shapelint.source.parsing.parse import parse_definition

            self.parsed, self.source = parse_definition(self), ""
        return self.parsed

    @property
    def parameters(self) -> list[Parameter]:
        return self.definition.parameters

    @property
    def body(self) -> list[Node]:
        return self.definition.body

    @property
    def suspends(self) -> bool:
        return self.definition.suspends


class Class(Located):
    """Located at its name."""

    name: str
    decorators: list[Node]
    bases: list[Argument]
    body: list[Node]


class Assign(Located):
    targets: list[Node]
    value: Node | None
    annotation: Node | None = None
    operator: str = ""


class Import(Located):
    alias: str  # "*" for everything
    module: str  # with its leading dots
    name: str  # "" for the module itself


class If(Located):
    test: Node
    body: list[Node]
    orelse: list[Node]


class Choice(Located):
    test: Node
    yes: Node
    no: Node


class Loop(Located):
    target: Node | None  # none for `while`
    source: Node
    body: list[Node]
    assigned: list[str]


class With(Located):
    items: list[Node]
    body: list[Node]


class Try(Located):
    body: list[Node]
    handlers: list[list[Node]]
    final: list[Node]


class Jump(Located):
    kind: str  # "return", "raise", "break" or "continue"
    value: Node | None


Node = (
    Name
    | Attribute
    | Literal
    | CallExpression
    | Display
    | Operation
    | Comprehension
    | Collect
    | Function
    | Class
    | Assign
    | Import
    | If
    | Choice
    | Loop
    | With
    | Try
    | Jump
)


class Tree(Struct, array_like=True):
    body: list[Node]
    rebound: list[str]  # names in a `global` or `nonlocal` statement
    problem: str = ""  # why the file cannot be parsed


def walk(nodes: Iterable[Located]) -> Iterator[Located]:
    """These nodes and all below them, parents first."""
    pending: list[object] = [*nodes]
    pending.reverse()
    while pending:
        item = pending.pop()
        if isinstance(item, Located):
            yield item
            if isinstance(item, Function):
                pending += [item.body, item.parameters, item.decorators]
            else:
                pending += astuple(item)[:1:-1]
        elif isinstance(item, list):
            pending += item[::-1]


def statements(body: Iterable[Node]) -> Iterator[Node]:
    """The statements of one scope, with those inside its branches and loops."""
    for node in body:
        yield node
        match node:
            case If():
                yield from statements([*node.body, *node.orelse])
            case Loop() | With():
                yield from statements(node.body)
            case Try():
                for block in (node.body, *node.handlers, node.final):
                    yield from statements(block)


def dotted(node: Node | None) -> str:
    """`a.b.c` as written, or "" for any other expression."""
    if isinstance(node, Name):
        return node.id
    if isinstance(node, Attribute) and (base := dotted(node.base)):
        return f"{base}.{node.name}"
    return ""


def bound_names(target: Node) -> list[str]:
    """The variables that assigning to `target` binds."""
    if isinstance(target, Name):
        return [target.id]
    if isinstance(target, Display):
        return [name for item in target.items for name in bound_names(item)]
    if isinstance(target, Operation) and target.operator == "Star":
        return bound_names(target.operands[0])
    return []


def is_main_guard(node: Node) -> bool:
    match node:
        case If(test=Operation(operator="Equal" | "In", operands=operands)):
            return any(dotted(operand) == "__name__" for operand in operands)
    return False


def is_docstring(node: Node) -> bool:
    return isinstance(node, Literal) or (isinstance(node, Operation) and node.operator == "String")


def signature(parameters: list[Parameter]) -> list[str]:
    return [each.kind if "*" in each.kind else each.name for each in parameters]
