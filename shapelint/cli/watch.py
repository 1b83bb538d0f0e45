"""`shapelint --watch`"""

import gc
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import click

from shapelint.cli import options
from shapelint.cli.failure import report_failure
from shapelint.cli.progress import working
from shapelint.config import FILE_NAME, find_root
from shapelint.engine.checking import check_paths, files_to_check
from shapelint.engine.saves import Saves
from shapelint.engine.scheduling import Cancelled, Round
from shapelint.engine.trace_cache import TraceMemory
from shapelint.report.escaping import plain_line
from shapelint.report.view import View
from shapelint.worker import keeping_warm

# What people edit. A running job's logs and checkpoints must not start a check again and again.
_EDITED = (".py", ".ipynb", ".yaml", ".yml", ".json", ".toml", ".gin", ".cfg", ".ini")
_MAX_NAMED = 3


def watch_paths(
    paths: Sequence[Path], given: dict[str, Any], *, trace: bool, require_trace: bool
) -> NoReturn:
    """Check, and check again on each save. Only an interruption ends it."""
    cwd, settings, memory = Path.cwd(), options.engine_options(given), TraceMemory()
    roots = tuple({find_root(path, cwd) for path in paths})
    saves = Saves(lambda: files_to_check(paths, cwd, settings))
    configuration = {folder / FILE_NAME for path in paths for folder in (path, *path.parents)}
    saves.also_watch(configuration)
    heading = "Checking"
    with keeping_warm(), saves:
        while True:
            current = Round(memory, saves.start_round())
            if sys.stdout.isatty():
                click.clear()
            _say(heading)
            try:
                output = options.output_options(given, paths[0])
                with working() as progress:
                    report = check_paths(
                        paths, cwd, settings, trace=trace, progress=progress, current=current
                    )
                output.finish(report, require_trace=require_trace)
            except Cancelled:
                pass
            except BrokenPipeError:
                raise
            except Exception as error:  # the next save may mend it
                report_failure(error, verbose=given["verbose"])
            saves.also_watch(configuration | _edited_inputs(memory, roots))
            if not saves.has_any():
                # A trace's graph is all cycles. Not later: a finalizer would swallow a Ctrl-C.
                gc.collect()
                _say("Watching for changes")
            heading = f"{_in_words(saves.wait(), cwd)} changed"


def _edited_inputs(memory: TraceMemory, roots: Sequence[Path]) -> set[Path]:
    """The project's files that a trace read, although they may not be checked themselves."""
    folders = tuple(str(root / "_")[:-1] for root in roots)
    read = set().union(*memory.paths.values())
    own = (path for path in read if path.startswith(folders) and "-packages" not in path)
    return {Path(path) for path in own if path.endswith(_EDITED)}


def _in_words(changed: Sequence[Path], cwd: Path) -> str:
    names = ", ".join(View(cwd).path(str(path)) for path in changed[:_MAX_NAMED])
    return f"{names} and {len(changed) - _MAX_NAMED} more" if changed[_MAX_NAMED:] else names


def _say(message: str) -> None:
    click.echo(f"[{time.strftime('%H:%M:%S')}] {plain_line(message)}", err=True)
