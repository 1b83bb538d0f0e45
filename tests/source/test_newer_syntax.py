"""A project may be written for a newer Python than the one that runs shapelint."""

import ast

import pytest

from shapelint.source.parsing.newer_syntax import without_newer_syntax
from shapelint.source.python_ast import parse_ast

NEWER = [
    "def f[T](a: T = marker): pass",
    "async def f [É: (int, str), *Ts, **P] (a): return marker",
    "def f[\n    T = int,  # (\n](a): return marker",
    "class A[T]: b = marker",
    "class A[T](marker): pass",
    "type Pair[É] = marker",
    "if a:\n    type Pair = marker",
    'a = f"{b["é"]}", marker',
    'a = ("b" f"{"\\n".join(c)}"\n  "d"); marker',
    'a = f"{b +\n  c}" + marker',
    'a = t"{b}" + marker',
    "try: pass\nexcept (A), B: marker",
]


@pytest.mark.parametrize("code", NEWER)
def test_all_else_keeps_its_position(code):
    tree = ast.parse(without_newer_syntax(code), feature_version=(3, 11))
    [marker] = [node for node in ast.walk(tree) if getattr(node, "id", "") == "marker"]
    assert ast.get_source_segment(code, marker) == "marker"
    assert parse_ast(code)


def test_what_no_python_parses_gives_no_tree():
    assert parse_ast("def f[T](:") is None
