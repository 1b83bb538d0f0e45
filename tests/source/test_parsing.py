"""Positions, limits, encodings and notebooks."""

import argparse
import ast
import dataclasses
import json
import random
import typing
from pathlib import Path

import pytest

from shapelint.source import find_files, load_project
from shapelint.source import syntax as s
from shapelint.source.parsing.lower_statements import StatementLowering
from shapelint.source.parsing.parse import parse, parse_module
from shapelint.source.text import Positions, Text, read_lines

AWKWARD = """\
i = [i for i in (i) if i]  # i f(i)
print("f(x) # )", f"{g(i)!r:>{w}} {{h(}} {k(i)}", 'a' "b", e(1e3, 0x1F, 2j, ...))
match m(i):
    case {"f(": [a, *_]} | C(x="#") if t(a): u(a)
with (o(1) as a, o(2)): (yield_(lambda a=d(), *b, c: a(*b, **c)))
é = (ü)(x[a():b(), ::c()], {**z(), 1: y()}, {q()}) if not n() else \\
    -r()
"""
MODEL = "import flax.linen as nn\nclass É(nn.Module): pass\n"


def load(root):
    return load_project(find_files([root], [], root), root, versions={})


@pytest.mark.parametrize(
    "code",
    [AWKWARD, *(Path(module.__file__).read_text() for module in (argparse, dataclasses, typing))],
    ids=["awkward", "argparse", "dataclasses", "typing"],
)
def test_calls_are_where_python_puts_them(code):
    text = Text(code)
    positions = Positions("", text)
    calls = [node for node in s.walk(parse(text).body) if isinstance(node, s.CallExpression)]
    real = {
        (node.end_lineno, ast.dump(node))
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Call)
    }
    assert len(calls) > 15
    for call in calls:
        written = ast.parse(f"({code[call.start : call.end]})", mode="eval").body
        line = positions.span(call.start, call.end).end_line
        assert (line, ast.dump(written)) in real or code[call.start] == "("


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("x = " + " + ".join(["a"] * 9000), "limit of 500"),
        ("x = f'{" + "+".join(["a"] * 9000) + "}'", "limit of 500"),
        ("x = (" + "'a'\n" * 9000 + ")", "limit of 500"),
        ("x = a" + ".b()" * 9000, "limit of 500"),
        ("x = " + "lambda a, b: " * 9000 + "0", "limit of 500"),
        ("x = " + "not " * 9000 + "0", "limit of 500"),
        ("if a: pass\n" + "elif a: pass\n" * 1000, "limit of 500"),
        ("x = " + "f(" * 190 + ")" * 190, "limit of 50"),
        ("x = 1\n" * 400_000, "limit of 2,000,000"),
        ("def f(:", "syntax error in line 2"),
        ("x = '\udcff'", "cannot decode"),
        ("x = 1\0", "syntax error"),
    ],
    ids=lambda value: ascii(value[:16]),
)
@pytest.mark.parametrize("library", ["jax", "flax"])
def test_a_bad_file_is_refused_alone(project, library, code, why):
    content = f"import {library}\n{code}\n".encode(errors="surrogateescape")
    root = project({"bad.py": content, "good.py": MODEL})
    loaded = load(root)
    [(path, reason)] = loaded.unreadable
    assert path == str(root / "bad.py") and why in reason
    assert [cls.name for cls in loaded.module_classes] == ["É"]


@pytest.mark.parametrize(
    "code",
    [
        "x = " + " + ".join(["a"] * 490),
        "if a: pass\n" + "elif a: pass\n" * 490,
        "x = " + "f(" * 49 + ")" * 49,
        "x = [" + "-1, " * 5000 + "]",
        "def f(): return f() + f() + f()\nf()",
        "a = []\na.append(a)\nprint(a, 10 ** 10 ** 10, range(10 ** 11), 1 // 0, 'a%' % 1)",
        "type A[T = int] = list[T]",
    ],
    ids=lambda code: code[:16],
)
def test_hard_code_within_the_limits_is_read(project, code):
    loaded = load(project({"main.py": f"{code}\n{MODEL}"}))
    assert not loaded.unreadable
    assert len(loaded.module_classes) == 1


@pytest.mark.parametrize(
    "content",
    [
        f"#\n{MODEL}".encode("utf-8-sig"),
        f"#\n{MODEL}".replace("\n", "\r\n").encode(),
        f"#\n{MODEL}".replace("\n", "\r").encode(),
        f"# coding: latin-1\n{MODEL}".encode("latin-1"),
    ],
)
def test_how_a_file_is_saved_changes_nothing(project, content):
    [cls] = load(project({"a b/modèle.py": content})).module_classes
    assert (cls.span.line, cls.span.column, cls.span.end_column) == (3, 7, 8)
    assert read_lines(cls.span.path)[2] == "class É(nn.Module): pass"


def test_a_notebook_is_read_by_cell(project):
    cells = [
        ("markdown", "# Title ("),
        ("code", ["!pip install \\\n", "  flax\n", "files = !ls\n", "import flax.linen as nn"]),
        ("code", "%%bash\nls ("),
        ("code", "a = (1\n     % 2)\nb = (1\n     %a)\nnn.Dense?"),
        ("code", "%%time\nclass Net(nn.Module): pass"),
    ]
    notebook = {"cells": [{"cell_type": kind, "source": source} for kind, source in cells]}
    root = project({"a.ipynb": json.dumps(notebook), "b.ipynb": "{"})
    loaded = load(root)
    assert [(Path(path).name, why[:22]) for path, why in loaded.unreadable] == [
        ("b.ipynb", "not a Jupyter notebook")
    ]
    [cls] = loaded.module_classes
    assert (cls.span.cell, cls.span.line) == (5, 2)
    assert read_lines(cls.span.path, 5)[1] == "class Net(nn.Module): pass"


LONG_FUNCTIONS = f"""\
class É:
\t@décoré
\tasync def método(self, a, /, b=g(), *c, d: T = 1, **e) -> R:
\t\t'{"prose " * 30}'
\t\tself.é = f('''
at the margin''', é); return (h(é))  # the end
\tafter = k()
def counts():
    global total
    total = f({"1 + " * 50}1)
def steps(): yield f({"1, " * 60})
"""


@pytest.mark.parametrize(
    "code", [LONG_FUNCTIONS, Path(dataclasses.__file__).read_text()], ids=["long", "dataclasses"]
)
def test_a_function_parsed_late_is_the_same(code):
    def summary(body):
        return [
            (node.name, node.signature, node.suspends, node.definition.local_names)
            if isinstance(node, s.Function)
            else (type(node), node.start)
            for node in s.walk(body)
        ]

    late, lowering = parse(Text(code)), StatementLowering(code)
    assert any(isinstance(node, s.Function) and not node.parsed for node in late.body)
    assert summary(late.body) == summary(lowering.block(parse_module(code)))
    assert late.rebound == lowering.rebound


@pytest.mark.parametrize("seed", range(3))
def test_the_tree_after_an_edit_is_that_of_a_whole_parse(seed):
    def summary(body):
        return [(type(node), node.start, node.end) for node in s.walk(body)]

    in_a_string = 'text = """\n\ndef f(): pass\n\nclass C: """\n'
    decorated = "@first\n\n@second\ndef f(x): return g(x)\n"
    pieces = [AWKWARD, MODEL, MODEL, LONG_FUNCTIONS, "# é\n", in_a_string, decorated]
    generator = random.Random(seed)
    for _ in range(8):
        code = "\n".join(generator.choices(pieces, k=4))
        whole = StatementLowering(code).block(parse_module(code))
        assert summary(parse(Text(code)).body) == summary(whole)


def test_a_syntax_error_in_a_function_that_is_never_needed_is_reported(project):
    code = f"{MODEL}def idle():\n    return f({'1, ' * 60}, ,)\n"
    [(_, reason)] = load(project({"main.py": code})).unreadable
    assert "syntax error in line 4" in reason
