"""The story of a number: from where it sized an array back to the line that chose it."""

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from shapelint.findings import Label, Span
from shapelint.graph.axes.walk import Axis
from shapelint.graph.core.frames import Frame
from shapelint.graph.core.graph import Graph
from shapelint.graph.variables.origins import Link, Origin, origins_at

_MAX_CLUES = 60


class Clue(NamedTuple):
    """A line that carried a number."""

    label: Label
    # An argument is chosen for this use. A global constant, or a field read elsewhere, serves many.
    chosen: bool
    holder: Origin  # the part of the line that held the number
    wanted: int | None  # what the number would have to be
    term: bool  # the size was worked out from this number and others
    is_formula: bool = False
    is_relayed: bool = False  # another line chose it for this use
    measures: Axis | None = None  # the number is the length of this axis
    left_out_at: Span | None = None  # a call that leaves it to its default, while another does not


class Numbers:
    """Follows definitions in the source, and keeps those that held the number in the trace."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._seen: set[ast.AST] = set()

    def trail(self, span: Span, stack: Frame | None, number: Any) -> list[Clue]:
        """The lines that carried `number` into the expression at `span`, the first setter last."""
        lines: dict[tuple[str, int], Clue] = {}
        for clue in self.clues(span, stack, number):
            if not clue.term:
                lines.setdefault((clue.label.span.path, clue.label.span.line), clue)
        return [clue for line, clue in lines.items() if line != (span.path, span.line)]

    def clues(
        self, span: Span, stack: Frame | None, number: Any, wanted: int | None = None
    ) -> list[Clue]:
        """As `trail`, with the expression's own line and the terms of formulas.

        If the expression holds no such number, as a pad or a stride does not, all that it does
        hold are terms.
        """
        self._seen = set()
        starts = origins_at(self._graph, span, stack)
        for start in starts:
            if clues := list(self._follow(start._replace(subject="this"), number, wanted, False)):
                return clues
        return [clue for start in starts[:1] for clue in self._terms(start, None)]

    def _follow(
        self, origin: Origin, number: Any, wanted: int | None, term: bool
    ) -> Iterator[Clue]:
        holder = next((h for h in _holders(origin, number) if h.place.node not in self._seen), None)
        if holder is None or len(self._seen) > _MAX_CLUES:
            return
        node = holder.place.node
        self._seen.add(node)
        measures = _measured(holder, number)
        source = None if measures else _source(holder, number)
        is_formula = not (source or measures) and isinstance(node, ast.BinOp | ast.Call)
        verb = "is" if holder.place == origin.place and holder.numbers[:1] == [number] else "holds"
        shown = f"`{number!r}`" if isinstance(number, str) else str(number)
        label = Label(origin.span, f"{origin.subject} {verb} {shown}")
        chosen = not (origin.serves_many or (measures and isinstance(node, ast.Attribute)))
        is_set = source and not (source.serves_many or _measured(source, number))
        is_relayed = bool(source and is_set and source.span.line != node.lineno)
        facts = is_formula, is_relayed, measures, origin.left_out_at
        yield Clue(label, chosen, holder, wanted, term, *facts)
        if source and any(_holders(source, number)):
            yield from self._follow(source, number, wanted, term)
        elif source:  # the command set it, or a `+=` did
            said = f"is {shown}" if source.link is Link.FLAG else "is adjusted here"
            label = Label(source.span, f"{source.subject} {said}")
            yield Clue(label, True, source, None, term, source.link is not Link.FLAG)
        if isinstance(node, ast.Subscript):  # `SIZES[args.task]` is decided by its key
            key = holder.part(node.slice)
            # Both lists are in the order that the trace saw them.
            names = zip(holder.numbers, key.numbers, strict=False)
            name = next((name for held, name in names if _holds(held, number)), None)
            if isinstance(name, str):
                yield from self._follow(key, name, None, term)
        if is_formula:
            yield from self._terms(holder, wanted)

    def _terms(self, formula: Origin, wanted: int | None) -> Iterator[Clue]:
        """Each whole number in `formula`, with what it alone would have to be."""
        node, result = formula.place.node, next(iter(formula.numbers), None)
        for part in formula.parts():
            number = next(iter(part.numbers), None)
            number = number[0] if isinstance(number, list) and number else number
            if type(number) is int:
                own = None
                if wanted is not None and isinstance(node, ast.BinOp) and type(result) is int:
                    own = _solve(node.op, part.place.node is node.left, number, result, wanted)
                yield from self._follow(part._replace(subject="this"), number, own, True)
            elif not part.arrays:
                yield from self._terms(part, None)


def _holds(held: Any, number: Any) -> bool:
    is_same = type(held) is type(number) and held == number
    return is_same or (isinstance(held, list) and number in held)


def _holders(origin: Origin, number: Any) -> Iterator[Origin]:
    """The outermost parts of an expression that held the number, alone or in a list."""
    node = origin.place.node
    is_written_out = isinstance(node, ast.List | ast.ListComp | ast.Tuple)
    if not is_written_out and any(_holds(held, number) for held in origin.numbers):
        yield origin
    elif not isinstance(node, ast.Attribute):
        # `start : start + size` ends in what matters.
        for part in list(origin.parts())[:: -1 if isinstance(node, ast.Slice) else 1]:
            yield from _holders(part, number)


def _source(holder: Origin, number: Any) -> Origin | None:
    """Where the holder got the number from."""
    behind = list(holder.behind(by_name=True))
    behind.sort(key=lambda each: each.link is Link.PART and each.numbers[:1] != [number])
    carrying = (each for each in behind if any(_holders(each, number)))
    parents = ((each, next(each.code.program.enclosing(each.place.node))) for each in behind)
    setting = (e for e, parent in parents if e.link is Link.FLAG or type(parent) is ast.AugAssign)
    return next(carrying, None) or next(setting, None)


def _measured(holder: Origin, size: Any) -> Axis | None:
    """The axis of this size that the expression reads, with `len` or `.shape`."""
    match holder.place.node:
        case (
            ast.Attribute(array, "shape")
            | ast.Subscript(ast.Attribute(array, "shape"))
            | ast.Call(ast.Name("len"), [array])
        ):
            for value in reversed(holder.part(array).arrays):
                if size in value.shape:
                    return Axis(value, value.shape.index(size))
    return None


def _solve(
    operator: ast.operator, is_left: bool, term: int, result: int, wanted: int
) -> int | None:
    """What `term` would have to be for its formula to give `wanted` in place of `result`."""
    if isinstance(operator, ast.Add | ast.Sub):
        sign = 1 if is_left or isinstance(operator, ast.Add) else -1
        return max(term + sign * (wanted - result), 0) or None
    if isinstance(operator, ast.Mult | ast.FloorDiv):
        is_divisor = isinstance(operator, ast.FloorDiv) and not is_left
        scaled, by = (term * result, wanted) if is_divisor else (term * wanted, result)
        return scaled // by if by and not scaled % by else None
    return None


def numbers_of(graph: Graph) -> Numbers:
    return Numbers(graph)
