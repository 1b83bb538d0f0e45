"""Applies and shows the safe fixes of findings."""

import difflib
import io
import re
import tokenize
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from shapelint.atomic_write import rewrite
from shapelint.errors import UserError
from shapelint.findings import Edit, Finding, Fix
from shapelint.source.text import Unreadable

_LINE_END = re.compile("\r\n?|\n")


@dataclass
class _Repair:
    path: Path
    encoding: str
    before: str
    after: str
    fixes: int


def apply_fixes(findings: Iterable[Finding]) -> int:
    """Rewrite files with the safe fixes, and count those made. Notebooks are left alone."""
    repairs = list(_repairs(findings))
    for repair in repairs:
        try:
            rewrite(repair.path, repair.after.encode(repair.encoding))
        except (OSError, UnicodeError) as error:
            raise UserError(f"cannot fix `{repair.path}`: {error}") from error
    return sum(repair.fixes for repair in repairs)


def diff_fixes(findings: Iterable[Finding]) -> str:
    """What `apply_fixes` would change, as a unified diff."""
    lines: list[str] = []
    for repair in _repairs(findings):
        path = repair.path
        name = (path.relative_to(Path.cwd()) if Path.cwd() in path.parents else path).as_posix()
        lines += difflib.unified_diff(_lines(repair.before), _lines(repair.after), name, name)
    return "".join(
        line if line.endswith(("\n", "\r")) else f"{line}\n\\ No newline at end of file\n"
        for line in lines
    )


def _repairs(findings: Iterable[Finding]) -> Iterator[_Repair]:
    from shapelint.source.parsing.parse import parse_module

    by_file: dict[str, dict[Fix, None]] = defaultdict(dict)
    for finding in findings:
        fix = finding.fix
        if fix and fix.safe and not any(edit.span.cell for edit in fix.edits):
            paths = {edit.span.path for edit in fix.edits}
            if len(paths) == 1:
                by_file[paths.pop()][fix] = None
    for path, fixes in sorted(by_file.items()):
        try:
            repair = _repair(Path(path), fixes)
            parse_module(repair.after)
        except (OSError, SyntaxError, ValueError, IndexError, Unreadable) as error:
            raise UserError(f"cannot fix `{path}`, so no file was changed: {error}") from error
        yield repair


def _repair(path: Path, fixes: Iterable[Fix]) -> _Repair:
    content = path.read_bytes()
    encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
    before = content.decode(encoding)
    if before.encode(encoding) != content:
        raise ValueError(f"saving it as {encoding} would change other bytes")
    ends = list(_LINE_END.finditer(before))
    starts = [0, *(end.end() for end in ends)]

    def extent(edit: Edit) -> tuple[int, int]:
        span = edit.span
        return (
            starts[span.line - 1] + span.column - 1,
            starts[span.end_line - 1] + span.end_column - 1,
        )

    chosen: list[Edit] = []
    count = 0
    for fix in fixes:
        if not any(_overlap(extent(new), extent(old)) for new in fix.edits for old in chosen):
            chosen += fix.edits
            count += 1
    after = before
    for edit in sorted(chosen, key=extent, reverse=True):
        start, end = extent(edit)
        newline = ends[min(edit.span.line, len(ends)) - 1][0] if ends else "\n"
        after = after[:start] + edit.replacement.replace("\n", newline) + after[end:]
    return _Repair(path, encoding, before, after, count)


def _overlap(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return one == other or (one[0] < other[1] and other[0] < one[1])


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()
