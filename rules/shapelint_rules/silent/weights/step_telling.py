"""Words and lines for findings about the training step."""

import ast
import re
from collections.abc import Iterable, Iterator

from shapelint.plugin import Label, Span
from shapelint.plugin.step import Leaf, Node, names_of, stand_ins_of
from shapelint.plugin.trace import Graph
from shapelint_rules.silent.code.syntax import syntax_of

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_MAX_STEPS = 12


def path(*steps: tuple[Span | None, str] | Node) -> tuple[Label, ...]:
    """One label for each line in turn. A node is told by its primitive if nothing else is."""
    labels: list[tuple[Label, bool]] = []
    for step in steps:
        is_told = not isinstance(step, Node)
        span, text = (step.span, f"through `{step.name}`") if isinstance(step, Node) else step
        if span is None:
            continue
        if labels and labels[-1][0].span.line == span.line and labels[-1][0].span.path == span.path:
            if not is_told:
                continue
            labels = labels if labels[-1][1] else labels[:-1]
        labels.append((Label(span, text), is_told))
    is_short = len(labels) <= _MAX_STEPS
    return tuple(label for i, (label, told) in enumerate(labels) if told or is_short or i < 6)


def subject(graph: Graph, leaves: list[Leaf], noun: str) -> str:
    """As "the parameters in `trunk`", or by their types where they have no names."""
    names = names_of(graph, leaves)
    if names:
        return f"the {noun} in " + ", ".join(n if n == "…" else f"`{n}`" for n in names)
    types = ", ".join(f"`{leaf.old[0].type}`" for leaf in leaves[:2])
    return f"the {noun} {types}" + (f" and {len(leaves) - 2} more" if len(leaves) > 2 else "")


def spans_within(node: Node) -> list[Span]:
    """The user's lines on a node's stack that are inside its step, innermost first."""
    scopes = [scope for scope in node.scope.outward() if scope.kind in ("loop", "devices", "run")]
    if node.phase:  # a loop inside the model is not the step
        scopes = [scope for scope in scopes if not scope.phase]
    spans = node.spans
    around = scopes[0].outward() if scopes else ()
    outer = sum(len(scope.frame.user_spans) for scope in around if scope.frame)
    return spans[: len(spans) - outer]


def function_at(graph: Graph, span: Span) -> ast.FunctionDef | None:
    syntax = syntax_of(graph)
    statement = syntax.statement(span)
    around = syntax.enclosing(statement) if statement else ()
    return next((node for node in around if isinstance(node, ast.FunctionDef)), None)


def is_beside_a_skipped_statement(graph: Graph, spans: Iterable[Span]) -> bool:
    """Whether a function here has a statement that failed for a stand-in, and so did not run."""
    functions = {(span.path, function_at(graph, span)) for span in spans}
    skipped = (Span(s.path, s.line, 1, s.line, 1) for s in stand_ins_of(graph).skipped)
    in_loops = (span for span in skipped if is_in_a_loop(graph, span))
    return any((span.path, function_at(graph, span)) in functions for span in in_loops)


def is_in_a_loop(graph: Graph, span: Span) -> bool:
    syntax = syntax_of(graph)
    statement = syntax.statement(span)
    around = syntax.enclosing(statement) if statement else ()
    return any(isinstance(node, ast.For | ast.While) for node in around)


def head_of(statement: ast.stmt | None) -> list[ast.AST]:
    """A statement without the statements inside it."""
    if statement is None or not hasattr(statement, "body"):
        return [statement] if statement else []
    return [part for part in ast.iter_child_nodes(statement) if isinstance(part, ast.expr)]


def words_in(trees: Iterable[ast.AST]) -> set[str]:
    """The words that names and strings are made of, in lower case."""
    found = set()
    for node in (node for tree in trees for node in ast.walk(tree)):
        for field in ("id", "attr", "arg", "name", "value"):
            text = getattr(node, field, None)
            if isinstance(text, str) and len(text) < 80:
                found |= words_of(text)
    return found


def words_of(text: str) -> set[str]:
    return {word.lower() for word in _WORDS.findall(text)}


def calls_named(graph: Graph, *names: str, near: Span | None = None) -> Iterator[Span]:
    """Calls of functions with these names in the files that ran, the nearest above `near` first."""
    syntax = syntax_of(graph)
    spans = [
        syntax.span(file, node)
        for file, node in syntax.nodes()
        if isinstance(node, ast.Call)
        and getattr(node.func, "attr", getattr(node.func, "id", "")) in names
    ]
    if near is None:
        return iter(spans)
    return iter(sorted(spans, key=lambda s: (s.path != near.path, abs(near.line - s.line), s)))
