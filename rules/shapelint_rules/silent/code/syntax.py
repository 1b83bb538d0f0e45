"""The statements that a trace ran. They tell what a graph cannot: what the author wrote down."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache

from shapelint.plugin import Span
from shapelint.plugin.trace import Graph, parse_ast

_DYNAMIC = ("getattr", "vars", "__dict__")


class Syntax:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._trees: dict[str, ast.Module] = {}
        self._statements: dict[tuple[str, int], ast.stmt] = {}
        self._parents: dict[ast.AST, ast.AST] = {}

    def statement(self, span: Span | None) -> ast.stmt | None:
        """The innermost statement on the line where `span` starts."""
        if span is None:
            return None
        self._tree(span.path)
        return self._statements.get((span.path, span.line))

    def calls(self, span: Span) -> list[ast.Call]:
        """The call at `span`; all those of its line, before Python 3.11 gave columns."""
        statement = self.statement(span)
        calls = [n for n in ast.walk(statement) if isinstance(n, ast.Call)] if statement else []
        exact = [call for call in calls if self.ends_with(call, span)]
        lines = (call for call in calls if call.lineno <= span.line <= (call.end_lineno or 0))
        return exact if self.has_columns else list(lines)

    @cached_property
    def has_columns(self) -> bool:
        return any(frame.column >= 0 for frame in self._graph.record.frames)

    def ends_with(self, node: ast.expr, span: Span) -> bool:
        own = self.span(span.path, node)
        return (own.end_line, own.end_column) == (span.end_line, span.end_column)

    def span(self, path: str, node: ast.expr | ast.stmt | ast.arg) -> Span:
        end_line, end_column = node.end_lineno or node.lineno, node.end_col_offset or 0
        return self._graph.sources.span(path, node.lineno, end_line, node.col_offset, end_column)

    def enclosing(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def class_around(self, node: ast.AST) -> ast.ClassDef | None:
        return next((n for n in self.enclosing(node) if isinstance(n, ast.ClassDef)), None)

    def is_never_read(self, attribute: str, owner: ast.ClassDef) -> bool:
        """Whether nothing in the files that ran may read this attribute of an `owner`."""
        if any(
            getattr(node, "id", getattr(node, "attr", "")) in _DYNAMIC for node in ast.walk(owner)
        ):
            return False
        readers, classes = self._attribute_readers
        names = {kind.name for kind in classes}
        inheriting = {kind for kind in classes if _bases(kind) & names}
        inherited = {name for kind in inheriting for name in _bases(kind)}

        def is_in_a_family(kind: ast.ClassDef) -> bool:
            return kind in inheriting or kind.name in inherited

        # Another class's `self` is another object, unless inheritance may join the two.
        return not any(
            kind is None or kind is owner or (is_in_a_family(kind) and is_in_a_family(owner))
            for kind in readers.get(attribute, ())
        )

    @cached_property
    def _attribute_readers(self) -> tuple[dict[str, set[ast.ClassDef | None]], list[ast.ClassDef]]:
        """By name: the classes that read it from `self`, and None for a read from anything else."""
        readers: dict[str, set[ast.ClassDef | None]] = defaultdict(set)
        classes = []
        for node in self._nodes():
            match node:
                case ast.Attribute(attr=name, ctx=ast.Load()):
                    readers[name].add(self.class_around(node) if own_attribute(node) else None)
                case ast.Call(ast.Name("getattr"), [_, ast.Constant(str(name)), *_]):
                    readers[name].add(None)
                case ast.ClassDef():
                    classes.append(node)
        return readers, classes

    @cached_property
    def strings(self) -> Counter[str]:
        """How often each string is written in the files that ran."""
        constants = (node.value for node in self._nodes() if isinstance(node, ast.Constant))
        return Counter(value for value in constants if isinstance(value, str))

    @cached_property
    def builds_keys(self) -> bool:
        """Whether some subscript puts its string together, as `params[f"w{i}"]` does."""
        keys = (node.slice for node in self._nodes() if isinstance(node, ast.Subscript))
        parts = (
            part for key in keys if not isinstance(key, ast.Constant) for part in ast.walk(key)
        )
        return any(isinstance(getattr(part, "value", None), str) for part in parts)

    def attribute_made(self, owner: str, attribute: str) -> Span | None:
        """Where the one class of this name assigns `self.attribute`, if it does so once."""
        found = [
            self.span(path, node)
            for path in self._paths
            for kind in ast.walk(self._tree(path))
            if isinstance(kind, ast.ClassDef) and kind.name == owner
            for node in ast.walk(kind)
            if isinstance(node, ast.stmt) and assigned_attribute(node) == attribute
        ]
        return found[0] if len(found) == 1 else None

    @cached_property
    def _paths(self) -> set[str]:
        record = self._graph.record
        return {*record.user_files, *(path for path, owner in record.files if owner == "user")}

    def nodes(self) -> Iterator[tuple[str, ast.AST]]:
        """All the syntax of the files that ran, each node with its file."""
        return ((path, node) for path in sorted(self._paths) for node in ast.walk(self._tree(path)))

    def _nodes(self) -> Iterator[ast.AST]:
        return (node for _, node in self.nodes())

    def _tree(self, path: str) -> ast.Module:
        if path not in self._trees:
            tree = parse_ast("\n".join(self._graph.sources.lines(path))) or ast.Module([], [])
            self._trees[path] = tree
            for node in ast.walk(tree):  # outer statements first, so that inner ones replace them
                self._parents.update((child, node) for child in ast.iter_child_nodes(node))
                if isinstance(node, ast.stmt):
                    lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
                    self._statements.update(((path, line), node) for line in lines)
        return self._trees[path]


def _bases(kind: ast.ClassDef) -> set[str]:
    return {ast.unparse(base).partition("[")[0].rpartition(".")[2] for base in kind.bases}


def own_attribute(node: ast.AST) -> str | None:
    """`name`, for `self.name`."""
    match node:
        case ast.Attribute(value=ast.Name(id="self"), attr=name):
            return name
    return None


def assigned_attribute(statement: ast.AST | None) -> str | None:
    """`name`, for `self.name = ...`."""
    match statement:
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            return own_attribute(target)
    return None


@lru_cache(maxsize=1)
def syntax_of(graph: Graph) -> Syntax:
    return Syntax(graph)
