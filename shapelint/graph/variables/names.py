"""What surrounds an expression: who made its callee, what is done with it, and its neighbours."""

import ast
import re
from collections.abc import Iterator

from shapelint.findings import Label, Span
from shapelint.graph.core.frames import Frame
from shapelint.graph.core.graph import Graph
from shapelint.graph.core.nodes import Value
from shapelint.graph.variables.expressions import expressions_of
from shapelint.graph.variables.origins import Link, Origin, operands_at, origins_at
from shapelint.source.numbers import Place, binding_of, settings_named
from shapelint.source.numbers.program import Function, name_of
from shapelint.source.numbers.scopes import ends_before

_TRANSFORMS = ("jit", "map", "grad", "scan", "remat", "partial", "jacfwd", "jacrev")


class Names:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._code = expressions_of(graph)
        self._program = self._code.program

    def callee_definition(self, span: Span) -> Span | None:
        """For `f(x)`, `f(a)(x)` or `self.f(x)`, the expression or the decorator that made `f`."""
        for call in origins_at(self._graph, span)[:1]:
            callee = call.place.node
            while isinstance(callee, ast.Call):
                callee = callee.func
            if made := _maker(call._replace(place=Place(span.path, callee))):
                return made
            for path, function in self._program.named(name_of(callee), ast.FunctionDef)[:1]:
                for decorator in function.decorator_list[:1]:
                    if any(transform in ast.unparse(decorator) for transform in _TRANSFORMS):
                        return self._code.span(Place(path, decorator))
        return None

    def definitions(self, span: Span, stack: Frame | None = None) -> list[Label]:
        """Where the variables of an expression were assigned, those that held no array first."""
        labels = []
        for operand in sorted(operands_at(self._graph, span, stack), key=lambda o: bool(o.arrays)):
            made = (each for each in operand.slice() if each.link not in (Link.PART, Link.PASSED))
            labels += [each.label for each in made][:2]
        return labels

    def use_of(self, span: Span) -> Link:
        """What its statement does with the whole of the expression at `span`."""
        holding = ast.Tuple | ast.Dict | ast.keyword | ast.IfExp
        match next((outer for outer in self._around(span) if not isinstance(outer, holding)), None):
            case ast.Return() | ast.Yield() | ast.Lambda():
                return Link.RETURNED
            case ast.Assign(targets=[ast.Attribute() | ast.Subscript()]):
                return Link.STORED
            case ast.Call(func=ast.Attribute(attr="append" | "extend" | "setdefault")):
                return Link.STORED
            case ast.Assign() | ast.AnnAssign():
                return Link.ASSIGNED
        return Link.PART

    def escapes(self, span: Span) -> bool:
        """Whether its statement puts the expression where it outlives the function around it."""
        use = self.use_of(span)
        if use is Link.PART:
            return False
        statement = next(outer for outer in self._around(span) if isinstance(outer, ast.stmt))
        scope = self._program.scope_of(statement)
        if use is Link.RETURNED:
            return any("cache" in ast.unparse(d) for d in getattr(scope, "decorator_list", ()))
        target, inside = re.split(r"\W", ast.unparse(statement))[0], list(ast.walk(scope))
        if any(target in n.names for n in inside if isinstance(n, ast.Global | ast.Nonlocal)):
            return True
        own = (n.id for n in inside if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
        return use is Link.STORED and target not in own

    def class_named(self, name: str) -> Span | None:
        """The first line of the user's class of that name."""
        for path, node in self._program.named(name, ast.ClassDef):
            first = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            return self._graph.sources.span(path, first, first, -1, -1)
        return None

    def is_discarded(self, span: Span) -> bool:
        """Whether the expression at `span` is a statement of its own."""
        return isinstance(next(self._around(span), None), ast.Expr)

    def condition_around(self, span: Span) -> Span | None:
        """The test of the innermost `if` that the expression at `span` runs under."""
        for path, node in self._code.at(span)[:1]:
            for outer in self._program.enclosing(node):
                if isinstance(outer, Function):
                    break
                if isinstance(outer, ast.If | ast.IfExp) and node not in ast.walk(outer.test):
                    return self._code.span(Place(path, outer.test))
        return None

    def name_holding(self, read: Origin, number: int) -> str:
        """A variable or a field that holds `number`, and could be read in place of `read`."""
        if read.link in (Link.DEFAULT, Link.FLAG) or not any(type(n) is int for n in read.numbers):
            return ""
        scope = self._program.scope_of(read.place.node)
        names = [node for node in ast.walk(scope) if isinstance(node, ast.Name)]
        known = {name.id for name in names if name.lineno <= read.place.node.lineno} - {"self"}
        for span in (site.span for site in self._graph.sites if site.numbers[:1] == [number]):
            text = self._graph.text(span)
            if re.fullmatch(r"[\w.]+", text) and text != self._graph.text(read.span):
                is_local = self._program.scope_of(self._code.at(span)[0].node) is scope
                is_constant = span.path == read.place.path and text.isupper()
                if is_constant or ((is_local or "." in text) and text.partition(".")[0] in known):
                    return text
        return ""

    def neighbours(self, read: Span) -> Iterator[tuple[str, Value, bool]]:
        """The arrays that had a name in the same function, if `read` is that of a variable.

        With each comes whether it was made from that variable, or is never read itself.
        A variable that no other line reads was made for this one, and has no neighbours.
        """
        name = next((place.node for place in self._code.at(read)), None)
        if isinstance(name, ast.Attribute):
            yield from self._fields_beside(name)
        if not isinstance(name, ast.Name):
            return
        nodes = [n for n in ast.walk(self._program.scope_of(name)) if isinstance(n, ast.Name)]
        reads = [node for node in nodes if isinstance(node.ctx, ast.Load)]
        if all(node.lineno == name.lineno for node in reads if node.id == name.id):
            return
        for other in dict.fromkeys(node.id for node in nodes if node.id != name.id):
            binding = binding_of(self._program, read.path, name, other)
            made = [v for v in binding.values[:1] if v[0] == read.path and ends_before(v[1], name)]
            own = [Place(read.path, node) for node in reads if node.id == other]
            is_newer = any(getattr(n, "id", "") == name.id for v in made for n in ast.walk(v.node))
            for place in (*made, *own) if made or binding.function else ():
                for value in Origin(self._code, place).arrays:
                    yield other, value, is_newer or not own

    def _fields_beside(self, read: ast.Attribute) -> Iterator[tuple[str, Value, bool]]:
        for (path, setter), *_ in settings_named(self._program, read.attr)[:1]:
            for node in ast.walk(self._program.scope_of(setter)):
                match node:
                    case ast.Assign([ast.Attribute(attr=field)], made):
                        name = f"{ast.unparse(read.value)}.{field}"
                        for array in Origin(self._code, Place(path, made)).arrays:
                            yield name, array, not self._program.reads_of(field)

    def _around(self, span: Span) -> Iterator[ast.AST]:
        for place in self._code.at(span)[:1]:
            yield from self._program.enclosing(place.node)


def _maker(callee: Origin) -> Span | None:
    """The nearest call behind a callee, or the innermost of the transforms around that."""
    made = None
    for _ in range(4):
        behind = next((each for each in callee.behind() if each.link is not Link.PART), None)
        if behind is None or (made and not behind.callee.endswith(_TRANSFORMS)):
            break
        callee, made = behind, behind.span if behind.callee else made
    return made


def names_of(graph: Graph) -> Names:
    return Names(graph)
