"""Parses with `ast`, also what is written for a newer Python than the one that runs shapelint."""

import ast
import warnings


def parse_ast(code: str) -> ast.Module | None:
    """None if it is no Python of any version. Every position is that of `code`."""
    tree = parse_own_syntax(code)
    if tree is None:
        from shapelint.source.parsing.newer_syntax import without_newer_syntax  # imports libcst

        older = without_newer_syntax(code)
        tree = None if older is None else parse_own_syntax(older)
    return tree


def parse_own_syntax(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # of bad escapes in the user's strings
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
