"""The files that ran, as `ast` trees: their positions are the ones that Python's frames give."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from shapelint.source.notebook_program import code_lines
from shapelint.source.python_ast import parse_ast

Node = TypeVar("Node")
Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Place(NamedTuple):
    path: str
    node: ast.expr | ast.stmt


class Program:
    def __init__(self, paths: Iterable[str]) -> None:
        self.trees: dict[str, ast.Module] = {}
        self.settings: dict[str, list[Any]] = {}  # those that have been looked for, by name
        for path in paths:
            if tree := parse_ast("\n".join(code_lines(path))):
                self.trees[path] = tree

    def nodes(self) -> Iterator[Place]:
        for path, tree in self.trees.items():
            for node in ast.walk(tree):
                if isinstance(node, ast.expr | ast.stmt):
                    yield Place(path, node)

    def enclosing(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def scope_of(self, node: ast.AST) -> ast.AST:
        return next(o for o in self.enclosing(node) if isinstance(o, Function | ast.Module))

    def class_of(self, node: ast.AST) -> str:
        return next((o.name for o in self.enclosing(node) if isinstance(o, ast.ClassDef)), "")

    def called_as(self, function: Function) -> str:
        name = getattr(function, "name", "")
        return self.class_of(function) if name == "__init__" else name

    def expressions_on(self, path: str, line: int) -> list[ast.expr]:
        """Outermost first."""
        return [node for _, node in self._index[path, line] if isinstance(node, ast.expr)]

    def named(self, name: str, kind: type[Node]) -> list[tuple[str, Node]]:
        """The calls, the functions or the classes of that name, each with its file."""
        return [(path, node) for path, node in self._index[name] if isinstance(node, kind)]

    def function_at(self, path: str, name: str, line: int) -> Function | None:
        if name == "<lambda>":
            lambdas = (n for n in self.expressions_on(path, line) if isinstance(n, ast.Lambda))
            return next(lambdas, None)
        named = (function for own, function in self.named(name, ast.FunctionDef) if own == path)
        return next((f for f in named if f.lineno <= line <= (f.end_lineno or 0)), None)

    def results_of(self, function: Function) -> list[tuple[ast.expr | ast.stmt, bool]]:
        """What it returns or yields, with whether it yields it. A statement stands for `None`."""
        if isinstance(function, ast.Lambda):
            return [(function.body, False)]
        ends = (n for n in ast.walk(function) if isinstance(n, ast.Return | ast.Yield))
        own = [node for node in ends if self.scope_of(node) is function]
        results: list[tuple[ast.expr | ast.stmt, bool]]
        results = [(node.value or node, isinstance(node, ast.Yield)) for node in own]
        last = function.body[-1]
        if isinstance(last, ast.Return | ast.Raise) or any(yields for _, yields in results):
            return results
        return [*results, (last, False)]

    def stores_into(self, name: ast.Name) -> Iterator[ast.expr]:
        """What `name[key] = ...` and `name.append(...)` put into a container of this scope."""
        for node in ast.walk(self.scope_of(name)):
            match node:
                case ast.Assign([target], item) if ast.unparse(target).startswith(f"{name.id}["):
                    yield item
                case ast.Call(ast.Attribute(ast.Name(name.id), "append"), [item]):
                    yield item

    def reads_of(self, name: str) -> int:
        contexts = (getattr(node, "ctx", None) for _, node in self._index[name])
        return sum(isinstance(context, ast.Load) for context in contexts)

    def module(self, name: str) -> str | None:
        last = name.rpartition(".")[2]
        stems = {Path(path.removesuffix("__init__.py")).stem: path for path in reversed(self.trees)}
        return stems.get(last)

    @cached_property
    def _parents(self) -> dict[ast.AST, ast.AST]:
        nodes = (node for tree in self.trees.values() for node in ast.walk(tree))
        return {child: node for node in nodes for child in ast.iter_child_nodes(node)}

    @cached_property
    def _index(self) -> dict[object, list[Place]]:
        """The nodes by their line, and by the name that they read, call or define."""
        index: dict[object, list[Place]] = defaultdict(list)
        for place in self.nodes():
            index[place.path, place.node.lineno].append(place)
            index[name_of(place.node)].append(place)
        return index


def callee_name(call: ast.Call) -> str:
    return "" if isinstance(call.func, ast.Call) else name_of(call.func)


def name_of(node: ast.AST) -> str:
    match node:
        case ast.Name(name) | ast.Attribute(_, name) | ast.FunctionDef(name) | ast.ClassDef(name):
            return name
    return callee_name(node) if isinstance(node, ast.Call) else ""
