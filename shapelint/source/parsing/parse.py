"""Parses a file into the small tree of `syntax`, and a function of it when that is needed."""

import ast
import re
import warnings

import libcst

from shapelint.source.limits import check_length, check_limits
from shapelint.source.parsing.deferral import without_functions
from shapelint.source.parsing.lower_statements import StatementLowering
from shapelint.source.parsing.reuse import Remembered, moved
from shapelint.source.python_ast import parse_own_syntax
from shapelint.source.syntax import Definition, Function, Tree
from shapelint.source.text import Positions, Text, Unreadable

_BEFORE_DEFINITION = re.compile(r"(?<=\n\n)(?=class |def |@)")


def parse_module(code: str) -> libcst.Module:
    check_limits(code)
    try:
        return libcst.parse_module(code)
    except (libcst.ParserSyntaxError, libcst.CSTValidationError, libcst.CSTLogicError) as error:
        raise SyntaxError(str(error).partition("\n\n")[0].replace("\n", " ")) from error


def parse(text: Text) -> Tree:
    """Section by section, so that an edit costs the parse of one. Failing that, all at once."""
    code = text.code
    check_length(code)
    try:
        return _by_sections(code) or _lower(code, parse_own_syntax(code))
    except (SyntaxError, UnicodeError) as error:
        raise Unreadable(_explain(text) or f"libcst cannot parse it: {error}") from error


def parse_definition(function: Function) -> Definition:
    """Of a function that `parse` left out. One that libcst refuses is never followed."""
    alone = _parse_function(function.source)
    if alone is None:
        return Definition(function.start, function.body_end, [], [], [], suspends=True)
    definition: Definition = moved(alone, function.body_end - len(function.source))
    return definition


def _by_sections(code: str) -> Tree | None:
    """None if a section is no code on its own, as when a cut falls inside a string."""
    tree, start = Tree([], []), 0
    for section in _BEFORE_DEFINITION.split(code):
        alone = _parse_section(section)
        if alone is None:
            return None
        tree.body += moved(alone.body, start)
        tree.rebound += alone.rebound
        start += len(section)
    return tree


@Remembered
def _parse_section(code: str) -> Tree | None:
    module = parse_own_syntax(code)
    try:
        return _lower(code, module) if module else None
    except (SyntaxError, UnicodeError, Unreadable):
        return None


@Remembered
def _parse_function(code: str) -> Definition | None:
    try:
        (function,) = _lower(code, None).body
    except (SyntaxError, UnicodeError, Unreadable):
        return None
    assert isinstance(function, Function)
    return function.definition


def _lower(code: str, checked: ast.Module | None) -> Tree:
    """Long functions are left for later only if Python has `checked` their syntax."""
    outer, deferred = without_functions(code, checked) if checked else (code, {})
    module = parse_module(outer)
    lowering = StatementLowering(code, deferred)
    with warnings.catch_warnings(action="ignore"):  # of bad escapes in the user's strings
        return Tree(lowering.block(module), lowering.rebound)


def _explain(text: Text) -> str:
    """Python's own parser words a syntax error better, and places it better."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text.code)
    except SyntaxError as error:
        offset = sum(len(line) + 1 for line in text.code.split("\n")[: (error.lineno or 1) - 1])
        span = Positions("", text).span(offset, offset)
        cell = f"cell {span.cell}, " if span.cell else ""
        return f"syntax error in {cell}line {span.line}: {error.msg}"
    except ValueError as error:
        return f"syntax error: {error}"
    return ""
