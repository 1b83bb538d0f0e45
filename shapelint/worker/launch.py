"""Starts the user's interpreter under one tier of the guard."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapelint.worker.environment import guarded_environment
from shapelint.worker.job import Job, Tier
from shapelint.worker.project_copy import ProjectCopy
from shapelint.worker.scratch import Scratch

if TYPE_CHECKING:
    from shapelint.worker.linux.remounting import Remounter

CANCEL_POLL = 0.05  # seconds


@dataclass(frozen=True)
class LaunchPlan:
    job: Job
    tiers: list[Tier]  # the first that can be raised is used
    scratch: Scratch
    bytecode: Path | None  # the per-user cache, if there is a writable one
    rehearsal: bool = False  # raise the guard, but run nothing
    newest_landlock: int = sys.maxsize  # a lower ABI than the kernel's imitates an older kernel

    def clean_up(self) -> None:
        self.scratch.remove()
        if self.bytecode:  # what was compiled from the copy will never be asked for again
            shutil.rmtree(self.bytecode.joinpath(*self.scratch.path.parts[1:]), ignore_errors=True)


@dataclass(frozen=True)
class Stage:
    """What one run finds in the scratch folder, and is told."""

    root: Path
    cwd: Path
    environment: dict[str, str]
    writable: list[Path]
    orders: dict[str, Any]
    size: int  # of the scratch folder, before the run


@dataclass(frozen=True)
class KernelGuard:
    confine: Callable[[], None]  # between fork and exec, so that not even a `.pth` runs unguarded
    supervise: Callable[[], None]  # in the keeper, after that
    forget_program: Callable[[], None]  # between the runs of a warm tracer
    remounter: "Remounter | None"  # likewise


@dataclass(frozen=True)
class Launched:
    process: subprocess.Popen[bytes]
    stage: Stage
    kernel: KernelGuard | None


def keeper_command(module: str) -> list[str]:
    """A keeper finds shapelint where we did, but the standard library first.

    Under `python -m`, our path begins with the user's project.
    """
    code = f"import sys; sys.path += sys.argv[1:]; from {module} import main; main()"
    return [sys.executable, "-I", "-S", "-c", code, *filter(None, sys.path)]


def set_stage(plan: LaunchPlan, tier: Tier) -> Stage:
    job = replace(plan.job, root=plan.job.root.resolve(), cwd=plan.job.cwd.resolve())
    scratch = plan.scratch
    bytecode = plan.bytecode or scratch.folder("bytecode")
    writable = [scratch.path, bytecode]
    copy = None if tier is Tier.NAMESPACES else ProjectCopy(job.root, scratch)
    environment = guarded_environment(job, scratch, bytecode, copy)
    root, cwd = (copy.create(job.cwd), copy.locate(job.cwd)) if copy else (job.root, job.cwd)
    if tier is Tier.LANDLOCK:
        scratch.folder("shm")
    orders = scratch.orders(job, root, {"tier": tier, "writable": list(map(str, writable))})
    return Stage(root, cwd, {**environment, "PWD": str(cwd)}, writable, orders, scratch.size())


def launch(plan: LaunchPlan, tier: Tier, channel: int | None = None) -> Launched:
    """With a `channel` for its orders, the interpreter becomes a warm tracer.

    Raises OSError, with nothing of the user's run, when the guard cannot be raised.
    """
    stage, is_warm = set_stage(plan, tier), channel is not None
    if sys.platform == "linux":
        from shapelint.worker.linux.system import adopt_orphans

        adopt_orphans()
    kernel = None if tier is Tier.AUDIT else _kernel_guard(plan, tier, stage, is_warm)
    complaint = plan.scratch.path / "complaint"

    def before_exec() -> None:
        assert kernel is not None
        with complaint.open("wb", buffering=0) as file:  # subprocess drops the exception
            try:
                kernel.confine()
            except OSError as error:
                file.write(os.fsencode(str(error)))
                raise
        if plan.rehearsal:
            os._exit(0)

    try:
        process = subprocess.Popen(
            plan.scratch.boot_command(plan.job, {**stage.orders, "warm": is_warm}),
            cwd=stage.cwd,
            env=stage.environment,
            stdin=subprocess.DEVNULL if channel is None else channel,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            start_new_session=True,
            preexec_fn=before_exec if kernel else None,
        )
    except subprocess.SubprocessError as error:
        raise OSError(os.fsdecode(complaint.read_bytes())) from error
    if kernel:
        kernel.supervise()
    return Launched(process, stage, kernel)


def _kernel_guard(plan: LaunchPlan, tier: Tier, stage: Stage, is_warm: bool) -> KernelGuard:
    if sys.platform != "linux":
        raise OSError("it needs Linux")
    from shapelint.worker.linux import landlock, mounts, namespaces, system
    from shapelint.worker.linux.remounting import Remounter
    from shapelint.worker.linux.supervisor import Supervisor

    job, writable = plan.job, stage.writable
    remounter = Remounter() if is_warm and tier is Tier.NAMESPACES else None
    # Landlock's rules hold to the overlays of their time. With new ones for each trace, seccomp
    # does its work, as on a kernel that lacks it.
    abi = 0 if remounter else min(landlock.version(), plan.newest_landlock)
    shared_memory = plan.scratch.path / "shm" if tier is Tier.LANDLOCK else None
    supervisor = Supervisor(writable, abi, job.devices, shared_memory)

    def in_namespaces() -> None:
        sockets = mounts.listening_sockets()  # before the network that knows them is left behind
        inside = namespaces.Namespaces()
        layers = plan.scratch.path / "layers"
        overlays = mounts.Overlays(layers, inside.privileged, writable, job.scratch)
        overlaid = overlays.cover(stage.root, stage.cwd, sockets)
        os.chdir(stage.cwd)  # a folder entered before the mounts would bypass them
        inside.fork_program(remounter.errand(overlays) if remounter else None)
        system.limit_file_size(job.scratch)
        if abi:
            landlock.restrict([*writable, *overlaid], job.devices, abi)
        system.give_up_administration()
        supervisor.confine(must_answer=is_warm)

    def under_landlock() -> None:
        system.die_with_parent()
        system.limit_file_size(job.scratch)
        landlock.restrict(writable, job.devices, abi)
        system.give_up_administration()
        supervisor.confine()

    confine = in_namespaces if tier is Tier.NAMESPACES else under_landlock
    return KernelGuard(confine, supervisor.start, supervisor.forget_program, remounter)
