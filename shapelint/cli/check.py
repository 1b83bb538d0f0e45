"""`shapelint [check] [PATH...]`"""

import sys
from pathlib import Path
from typing import Any

import click

from shapelint.cli import COMMANDS, options
from shapelint.cli.output import Output
from shapelint.cli.progress import working
from shapelint.engine.checking import check_paths
from shapelint.engine.workspace import Options
from shapelint.errors import UserError
from shapelint.findings import Finding
from shapelint.report.escaping import plain_line
from shapelint.report.summary import count

_MAX_FIX_ROUNDS = 10


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(path_type=Path))
@click.option("--no-trace", is_flag=True, help="Source only: import and run nothing of yours.")
@options.require_trace
@click.option("--exclude", multiple=True, metavar="PATTERNS", help="More files to leave out.")
@click.option("--fix", is_flag=True, help="Apply the safe fixes, then check.")
@click.option("--diff", is_flag=True, help="Print the safe fixes, and change nothing.")
@click.option("--watch", "-w", is_flag=True, help="Check again on each save, until Ctrl-C.")
@click.option("--update-snapshot", is_flag=True, help="Record the parameters of each entry.")
@click.option("--jobs", type=click.IntRange(1), metavar="N", help="Default: one for each core.")
@options.shared_options
def check(
    paths: tuple[Path, ...],
    no_trace: bool,
    require_trace: bool,
    fix: bool,
    diff: bool,
    watch: bool,
    update_snapshot: bool,
    **given: Any,
) -> int:
    """Check the source under each PATH, then dry-trace its entries.

    A dry trace runs your scripts under a guard, with placeholders for JAX's results.
    """
    if no_trace and require_trace:
        raise UserError("--no-trace and --require-trace exclude each other")
    if update_snapshot and (no_trace or diff):
        raise UserError("--update-snapshot needs a trace, which --no-trace and --diff leave out")
    if watch and (fix or diff or update_snapshot):
        raise UserError("--watch goes with none of --fix, --diff and --update-snapshot")
    for path in paths:
        if not path.exists():
            hint = "; a command goes before any option" if str(path) in COMMANDS else ""
            raise UserError(f"{path}: no such file or folder{hint}")
    absolute = list(dict.fromkeys(path.resolve() for path in paths or [Path()]))
    settings = options.engine_options(given)
    output = options.output_options(given, absolute[0])
    if watch:
        from shapelint.cli.watch import watch_paths

        watch_paths(absolute, given, trace=not no_trace, require_trace=require_trace)
    if diff:
        return _print_diff(_source_findings(absolute, settings, output))
    if fix:
        _apply_fixes(absolute, settings, output)
    with working() as progress:
        record = None
        if update_snapshot:
            from shapelint.engine.snapshot_update import SnapshotUpdate  # slow to import

            record = SnapshotUpdate(progress, output.remarks.append)
        report = check_paths(
            absolute, Path.cwd(), settings, trace=not no_trace, progress=progress, record=record
        )
    return output.finish(report, require_trace=require_trace or update_snapshot)


def _source_findings(paths: list[Path], settings: Options, output: Output) -> tuple[Finding, ...]:
    return output.new_findings(check_paths(paths, Path.cwd(), settings, trace=False)).findings


def _print_diff(findings: tuple[Finding, ...]) -> int:
    from shapelint.source.fixes import diff_fixes

    patch = diff_fixes(findings)
    if sys.stdout.isatty():
        for line in patch.replace("\r\n", "\n").split("\n")[:-1]:
            click.echo(plain_line(line.expandtabs()))
    else:
        click.echo(patch.encode(errors="surrogateescape"), nl=False)  # exact, for `patch`
    return 1 if patch else 0


def _apply_fixes(paths: list[Path], settings: Options, output: Output) -> None:
    """In rounds, since one fix may overlap or uncover another."""
    from shapelint.source.fixes import apply_fixes

    total = 0
    for _ in range(_MAX_FIX_ROUNDS):
        applied = apply_fixes(_source_findings(paths, settings, output))
        if not applied:
            break
        total += applied
    output.remarks.append(f"Applied {count(total, 'fix', 'fixes')}")
