"""Refuses code that would crash or stall libcst's parser."""

import re
import symtable
import warnings

from shapelint.source.text import Unreadable

MAX_CHARACTERS = 2_000_000
MAX_DEPTH = 500  # operators in a chain, adjacent strings or `elif` branches
MAX_BRACKETS = 50

STRING = (
    r'''"""(?:[^"\\]++|\\.|"(?!""))*+"""|"(?:[^"\\\n]++|\\.)*+"|'''
    r"""'''(?:[^'\\]++|\\.|'(?!''))*+'''|'(?:[^'\\\n]++|\\.)*+'"""
)
_TOKEN = re.compile(
    rf"""(?:[ \t]++|\#[^\n]*+|\\\n
    |(?!(?:and|or|not|if|lambda|await|for|in)\b|[rR]?[fFtT][rR]?["'])\w++)*+
    (\n(?:[ \t]*+(?:el)?if\b)?|[a-zA-Z]*+(?:{STRING})|\w++|.|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_FIELD = re.compile(r"\{[^{}]{500,}")


def check_length(code: str) -> None:
    if len(code) > MAX_CHARACTERS:
        raise Unreadable(f"longer than the limit of {MAX_CHARACTERS:,} characters")


def check_limits(code: str) -> None:
    check_length(code)
    if len(code) > MAX_DEPTH or sum(map(code.count, "([{")) > MAX_BRACKETS:
        _check_depth(code)


def is_sound(code: str) -> bool:
    """Whether it is within the limits and Python parses it, which is far quicker than libcst."""
    try:
        check_limits(code)
        with warnings.catch_warnings(action="ignore"):
            symtable.symtable(code, "", "exec")  # unlike `ast.parse`, builds no objects
    except (Unreadable, SyntaxError, ValueError):
        return False
    return True


def _check_depth(code: str) -> None:
    outer: list[int] = []  # the depth at each open bracket
    depth = 0
    binders = 0  # commas among the variables of a `lambda` or `for` end nothing
    branches: dict[int, int] = {}  # `elif`s so far, by indentation
    for token in _TOKEN.findall(code):
        first = token[:1]
        if first == "\n":
            if outer:
                depth += len(token) > 1
                continue
            depth = binders = 0
            if token.endswith("elif"):
                depth = branches[len(token) - 2] = branches.get(len(token) - 2, 0) + 1
            else:
                branches[len(token)] = 0
        elif first == ",":
            if not binders:
                depth = outer[-1] if outer else 0
        elif first in "([{":
            depth += 1
            outer.append(depth)
            if len(outer) > MAX_BRACKETS:
                raise Unreadable(f"brackets nest deeper than the limit of {MAX_BRACKETS}")
        elif first in ")]}":
            depth = outer.pop() if outer else depth
        else:
            depth += 1
            if token in ("lambda", "for"):
                binders += 1
            elif binders and token in (":", "in"):
                binders -= 1
            elif len(token) > MAX_DEPTH and first.isalpha():
                for field in _FIELD.findall(token):
                    _check_depth(field)
        if depth > MAX_DEPTH:
            raise Unreadable(f"an expression or `if` nests deeper than the limit of {MAX_DEPTH}")
