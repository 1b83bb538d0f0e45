"""The named reasons for which a crash is a stop: a lack, a limit, or a doubt.

Each function gives the hint that goes with its reason, or None if the reason does not hold.
"""

import errno
import re

from shapelint.engine.stand_in_stops import declare_types
from shapelint.engine.trace_attempts import Attempt
from shapelint.engine.trace_device import USUAL_COUNT, machine_stop
from shapelint.graph.core.crash import Crash
from shapelint.graph.core.device import machine_of
from shapelint.graph.core.stand_ins import stand_ins_of
from shapelint.results import Stop
from shapelint.tracer.endings.lacks import NETWORK, NO_FILE, OTHER_VERSION

DECLARE = "declare it with its arguments under `[[tool.shapelint.entry]]`"
PROVIDE_FILE = f"provide the file, or {DECLARE}"
SET_VARIABLE = "set the environment variable that it reads"
OFFLINE = "a dry trace has no network: download the data first, or use `shapelint run`"
_REFUSED = re.compile(rf"Errno ({errno.EROFS}|{errno.EACCES}|{errno.EPERM})\]|Read-only file")
_NO_PACKAGE = re.compile(
    r"ImportError|ModuleNotFoundError|pip install|not installed|DependencyNotInstalled"
)
_NEWER_ANNOTATION = re.compile(
    r"'(type|ABCMeta)' object is not subscr|for \|: '(type|\w+(Meta|Alias))'"
)
_NAME_THE_TARGET = "name the target with `--device`, such as `--device gpu:8`"


def excuse(crash: Crash, attempt: Attempt) -> Stop | None:
    """Why `crash` says nothing about the program, if there is a reason."""
    if crash.raised("BadEntry"):
        return Stop(crash.headline, "see `shapelint trace --help`")
    if stop := machine_stop(crash.graph, crash):
        return stop
    reason = f"{crash.classes[0]}: {crash.headline[:300]}".removesuffix(": ")
    # An error about a parameter quotes the user's own names, which may read like any lack.
    lacks = () if crash.parameter is not None else (_package, _outside_world)
    for hint_for in (*lacks, _setting, _model_context, _doubt):
        if (hint := hint_for(crash, attempt)) is not None:
            return Stop(reason, hint, crash.span, USUAL_COUNT * (hint is _NAME_THE_TARGET))
    return Stop(reason, f"if it needs arguments, {DECLARE}") if crash.span is None else None


def _package(crash: Crash, attempt: Attempt) -> str | None:
    """A package is absent, or has another API than the code was written for."""
    python, unknown = attempt.python, crash.unknown
    in_user_code = not any(frame.owner == "library" for frame in crash.beneath_user[:-2])
    if unknown and (unknown.nearest or unknown.own) and in_user_code:
        return None  # a misspelling
    if crash.raised("ModuleNotFoundError") and crash.missing:
        package, _, part = crash.missing.partition(".")
        if folder := stand_ins_of(crash.graph).own_folder:
            if not part:
                return f"it is the project's own: add {folder} to the entry's `import-path`"
            return f"the project's `{package}` has no `{part}`; it may be generated, or left out"
        absent = dict.fromkeys((package, *stand_ins_of(crash.graph).absent_essentials))
        what = f"a `{package}` that has `{part}`" if part else ", ".join(f"`{n}`" for n in absent)
        return f"install {what} for {python}, or choose an interpreter with `--python`"
    version = tuple(map(int, crash.graph.record.python_version.split(".")[:2]))
    is_annotation = version < (3, 10) and _NEWER_ANNOTATION.search(crash.message)
    if crash.raised("SyntaxError") or is_annotation:
        return f"check that {python} is new enough for this code"
    while_importing = any(f.function == "<module>" for f in crash.beneath_user)
    lacks = _NO_PACKAGE.search(_everything_said(crash)) or "package" in crash.deciders
    if lacks or while_importing or OTHER_VERSION.search(crash.message):
        return f"check the versions installed for {python}, or choose one with `--python`"
    return None


def _outside_world(crash: Crash, attempt: Attempt) -> str | None:
    """A file, the network, a right to write, memory or a keyboard is absent."""
    said = _everything_said(crash)
    guarded = attempt.outcome.guard is not None
    if NETWORK.search(said):
        return OFFLINE * guarded
    if _REFUSED.search(said):
        return "a dry trace may write only in the project and the temporary folder" * guarded
    if NO_FILE.search(said) or "file" in crash.deciders:
        return OFFLINE if guarded and "download" in said.lower() else PROVIDE_FILE
    if crash.raised("MemoryError") or "RESOURCE_EXHAUSTED" in said:
        return "raise `memory`, or declare the entry with a smaller configuration" * guarded
    if crash.raised("EOFError") and "reading a line" in said:
        return "a dry trace has nobody to answer a prompt"
    return "" if crash.raised("OSError", "CalledProcessError") else None


def _setting(crash: Crash, attempt: Attempt) -> str | None:
    """An argument, an environment variable or a device is absent."""
    by_parser = crash.stack and crash.stack.package in ("absl", "tyro", "click", "fire", "hydra")
    unset = crash.raised("MissingMandatoryValue", "RequiredValueError", "IllegalFlagValueError")
    if "argument" in crash.deciders or unset or (by_parser and crash.span is None):
        return f"if it needs arguments, {DECLARE}"
    in_environ = crash.stack and crash.stack.path.endswith("os.py") and crash.raised("KeyError")
    if "variable" in crash.deciders or in_environ:
        return SET_VARIABLE
    if "device" in crash.deciders and not machine_of(crash.graph).count_is_meant:
        return _NAME_THE_TARGET
    return None


def _model_context(crash: Crash, attempt: Attempt) -> str | None:
    """A model entry is traced without the `pmap` or `shard_map` that its users put around it."""
    is_model = any(operation.kind == "input" for operation in crash.graph.operations)
    if is_model and "unbound axis name" in crash.message:
        return "trace a function or a script that binds this axis"
    return None


def _doubt(crash: Crash, attempt: Attempt) -> str | None:
    """The dry trace itself may have caused it."""
    if crash.by_tracer:
        return "the tracer's own code raised this, which is a fault of shapelint's"
    if not crash.graph.dry:
        return None
    if "stand-in" in crash.deciders:
        return declare_types(crash.graph)
    if "skipped" in crash.deciders:
        return "skipped iterations may be the cause; `shapelint run` skips none"
    if crash.deciders & {"placeholder", "clock"}:
        return "placeholder values may have caused this; `shapelint run` checks with real ones"
    return None


def _everything_said(crash: Crash) -> str:
    return " ".join((*crash.classes, crash.message[:1000], *crash.causes))
