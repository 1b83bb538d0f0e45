"""Runs a job under the guard, through a keeper process that outlives us to clean up."""

import contextlib
import functools
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from shapelint.errors import UserError
from shapelint.worker.job import Job, Outcome, Tier
from shapelint.worker.launch import CANCEL_POLL, LaunchPlan, keeper_command
from shapelint.worker.scratch import Scratch
from shapelint.worker.warm import pool

_FORCE = "SHAPELINT_GUARD"
_probing = threading.Lock()


def best_tier() -> Tier:
    """The strongest guard that works here, or the one that SHAPELINT_GUARD names."""
    with _probing:
        return _probe(os.environ.get(_FORCE, ""))


def run_guarded(job: Job, cancel: threading.Event | None = None) -> Outcome:
    """Run `job` to its end or to a limit. Nothing that it started or wrote is left afterwards."""

    def plan(*tiers: Tier) -> LaunchPlan:
        return LaunchPlan(job, list(tiers), Scratch.unused(), _bytecode_folder())

    if cancel is not None and cancel.is_set():
        return Outcome(None, -1, "cancelled", "", None)
    is_settled = sys.platform != "linux" or os.environ.get(_FORCE)
    # Not every project can be overlaid.
    tiers = [best_tier()] if is_settled else [Tier.NAMESPACES, Tier.LANDLOCK]
    outcome = pool.run_warm(plan(*tiers), best_tier, cancel) or _keep(plan(*tiers), cancel)
    # The probe costs a process, and is needed only to tell whose fault a failure is.
    if outcome.guard is None and not is_settled and best_tier() is Tier.AUDIT:
        return _keep(plan(Tier.AUDIT), cancel)
    return outcome


@functools.cache
def _probe(forced: str) -> Tier:
    if forced and forced not in list(Tier):
        raise UserError(f"{_FORCE} is `{forced}`, but must be one of: {', '.join(Tier)}")
    if forced == Tier.AUDIT or (not forced and sys.platform != "linux"):
        return Tier.AUDIT
    scratch = Scratch.unused()
    empty = scratch.path / "tmp"
    job = Job(Path(sys.executable), empty, empty, {}, {}, 60, sys.maxsize, 1 << 30)
    tiers = [Tier(forced)] if forced else [Tier.NAMESPACES, Tier.LANDLOCK]
    outcome = _keep(LaunchPlan(job, tiers, scratch, bytecode=None, rehearsal=True), None)
    if forced and outcome.guard is None:
        raise UserError(f"{_FORCE} asks for a guard that this system lacks: {outcome.output}")
    return outcome.guard or Tier.AUDIT


def _bytecode_folder() -> Path | None:
    import platformdirs  # here, because the keepers import this module and must start quickly

    folder = platformdirs.user_cache_path("shapelint", appauthor=False) / "bytecode"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder.resolve() if os.access(folder, os.W_OK) else None


def _keep(plan: LaunchPlan, cancel: threading.Event | None) -> Outcome:
    # The keeper cancels the run when its input closes, which our death does too.
    lifeline_end, lifeline_start = os.pipe()
    with open(lifeline_start, "wb") as lifeline:
        with open(lifeline_end, "rb") as keeper_input:
            keeper = subprocess.Popen(
                keeper_command("shapelint.worker.keeper"),
                stdin=keeper_input,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        try:
            pickle.dump(plan, lifeline)
            lifeline.flush()
            answer, complaint = _await_answer(keeper, cancel, lifeline.close)
        finally:
            with contextlib.suppress(BrokenPipeError):
                lifeline.close()
            keeper.communicate()
            plan.scratch.remove()  # in case the keeper was killed
    if keeper.returncode < 0:
        return Outcome(None, keeper.returncode, "exit", "", plan.tiers[0])
    if keeper.returncode:
        raise RuntimeError(f"the keeper process failed:\n{complaint.decode(errors='replace')}")
    outcome: Outcome = pickle.loads(answer)
    return outcome


def _await_answer(
    keeper: subprocess.Popen[bytes], cancel: threading.Event | None, hang_up: Callable[[], None]
) -> tuple[bytes, bytes]:
    while True:
        if cancel is not None and cancel.is_set():
            hang_up()
        with contextlib.suppress(subprocess.TimeoutExpired):
            return keeper.communicate(timeout=CANCEL_POLL)
