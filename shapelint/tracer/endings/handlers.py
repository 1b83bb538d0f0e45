"""Tells an `except` clause that recovers from one that only reports the crash."""

from __future__ import annotations

import ast
import re
from typing import Any

from .source_index import LOOPS, ancestors, last_name, walk_scope

# What a handler does with its exception.
RECOVERS, SWALLOWS, MENTIONS = "recovers", "swallows", "mentions"

_BROAD = {"Exception", "BaseException"}
_LOGS = re.compile(r"_?(\w+_)?(p?print|log|write|warn|warning|error|critical|info|echo)(_\w+)?")
_SHOWS_TRACEBACK = {"exception", "print_exc", "format_exc", "print_exception", "format_exception"}
_HARMLESS = {"str", "repr", "type", "format", "flush", "exc_info", "join", "append", "float"}
_ON_PURPOSE = re.compile(r"expected|as intended|on purpose|should (fail|raise)", re.IGNORECASE)


def judge_handler(handler: Any) -> str:
    """SWALLOWS if it logs an exception that nobody foresaw, and puts nothing in its place.

    MENTIONS if it logs one that was foreseen: that is a crash only if the program then fails.
    """
    nodes = list(walk_scope(handler.body))
    calls = {last_name(node.func) for node in nodes if isinstance(node, ast.Call)}
    keywords = {node.arg for node in nodes if isinstance(node, ast.keyword)}
    shows_traceback = bool(calls & _SHOWS_TRACEBACK) or "exc_info" in keywords
    logs = {name for name in calls if _LOGS.fullmatch(name)}
    works = calls - logs - _SHOWS_TRACEBACK - _HARMLESS
    if works or not (logs or shows_traceback) or any(isinstance(n, ast.Raise) for n in nodes):
        return RECOVERS
    if _tries_alternatives(handler.parent) or _expects_failure(handler.parent, nodes):
        return MENTIONS
    results = [node.value for node in nodes if isinstance(node, (ast.Assign, ast.Return))]
    if shows_traceback:
        return SWALLOWS if all(map(_is_filler, results)) else MENTIONS
    caught = {last_name(node) for node in ast.walk(handler.type)} if handler.type else _BROAD
    has_fallback = not all(map(_is_none, results))
    return SWALLOWS if caught & _BROAD and not has_fallback else MENTIONS


def catcher(node: Any, error: BaseException, broadly: bool = False) -> Any:
    """The clause of a `try`, or the item of a `with` such as `suppress`, that catches `error`.

    A catch-all counts only `broadly`.
    """
    names = {kind.__name__ for kind in type(error).__mro__}
    names = (names | {"IOError"} if "OSError" in names else names) - (set() if broadly else _BROAD)
    for clause in (*getattr(node, "items", ()), *getattr(node, "handlers", ())):
        caught = clause.context_expr if isinstance(clause, ast.withitem) else clause.type
        if names & ({last_name(each) for each in ast.walk(caught)} if caught else _BROAD):
            return clause
    return None


def _tries_alternatives(attempt: Any) -> bool:
    """Success leaves, so failure goes on to the next candidate."""
    last = (attempt.orelse or attempt.body)[-1]
    if not isinstance(last, (ast.Break, ast.Return)):
        return False
    in_loop = any(isinstance(outer, LOOPS) for outer in ancestors(attempt))
    following = getattr(attempt.parent, "body", [attempt])
    rest = following[following.index(attempt) + 1 :] if attempt in following else []
    return in_loop or any(isinstance(node, ast.Call) for node in walk_scope(rest))


def _expects_failure(attempt: Any, handler_nodes: list[Any]) -> bool:
    last = (attempt.orelse or attempt.body)[-1]
    fails_otherwise = isinstance(last, ast.Raise) or (
        isinstance(last, ast.Assert) and isinstance(last.test, ast.Constant)
    )
    texts = (node.value for node in handler_nodes if isinstance(node, ast.Constant))
    says_so = any(_ON_PURPOSE.search(re.sub("(?i)unexpected", "", str(text))) for text in texts)
    return fails_otherwise or says_so


def _is_none(node: Any) -> bool:
    return node is None or (isinstance(node, ast.Constant) and node.value is None)


def _is_filler(node: Any) -> bool:
    """A result that only marks the failure, such as None, `{}` or NaN."""
    return node is None or not any(isinstance(each, ast.Name) for each in ast.walk(node))
