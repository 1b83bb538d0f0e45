"""The user's expressions, joined to the calls that the trace saw."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import dropwhile

from shapelint.findings import Span
from shapelint.graph.core.graph import Graph
from shapelint.source.numbers import Place, Program, argument_for
from shapelint.source.numbers.program import Function, callee_name

# These call a function of the user's, but return something else than it does.
_OTHER_RESULT = re.compile(r"init|setup|grad|vjp|jvp|tree_map|scan|<\w+comp>")


class Expressions:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        on_stacks = (path for path, owner in graph.record.files if owner == "user")
        self.program = Program(sorted({*graph.record.user_files, *on_stacks}))

    def at(self, span: Span) -> list[Place]:
        """The expression at `span`. For a statement or a whole line, those that it may mean."""
        line = [Place(span.path, n) for n in self.program.expressions_on(span.path, span.line)]
        exact = [place for place in line if self.span(place) == span]
        calls = [place for place in line if isinstance(place.node, ast.Call | ast.Subscript)]
        return exact or [*calls, *line[:1]]

    def span(self, place: Place) -> Span:
        path, node = place
        end_line, end_column = node.end_lineno or node.lineno, node.end_col_offset or 0
        return self.graph.sources.span(path, node.lineno, end_line, node.col_offset, end_column)

    def callees(self, call: Place) -> list[tuple[str, Function]]:
        """The user's functions whose result a call returns: those seen, else those of its name."""
        name = callee_name(call.node) if isinstance(call.node, ast.Call) else ""
        seen = self._callees.get(self.span(call), {})
        return list(seen) or list(self.program.named(name, ast.FunctionDef)[:1])

    @cached_property
    def _callees(self) -> dict[Span, dict[tuple[str, Function], None]]:
        callees: dict[Span, dict[tuple[str, Function], None]] = defaultdict(dict)
        for frame in self.graph.frames:
            if frame.owner != "user" or frame.caller is None or frame.caller.span is None:
                continue
            between = (each.function for each in frame.caller.beneath_user)
            function = self.program.function_at(frame.path, frame.function, frame.position[0])
            if function and not _OTHER_RESULT.search(" ".join((*between, frame.function))):
                callees[frame.caller.span][frame.path, function] = None
        return callees

    def calls(
        self, path: str, function: Function, name: str, callers: Sequence[Span]
    ) -> Iterator[tuple[str, ast.Call, Sequence[Span]]]:
        """The calls that may have filled a parameter, each with the callers around it.

        The call on the stack decides, if it can be read.
        """
        lines = range(function.lineno + 1, (function.end_lineno or 0) + 1)
        # A closure reads the parameter, and has callers of its own within the function.
        callers = list(dropwhile(lambda span: span.path == path and span.line in lines, callers))
        called_as = self.program.called_as(function)
        for where, call in self.at(callers[0])[:1] if callers else ():
            if isinstance(call, ast.Call) and (
                argument_for(function, name, call) or callee_name(call) == called_as
            ):
                yield where, call, callers[1:]
                return
        yield from ((where, call, ()) for where, call in self.program.named(called_as, ast.Call))


@lru_cache(maxsize=1)
def expressions_of(graph: Graph) -> Expressions:
    return Expressions(graph)
