"""Records each computation that runs, and which computation made each array that it is given.

One place that runs one program is one *run*, however often it repeats. So the steps of a Python
loop become a cycle, as those of a `scan` are, and the record does not grow with their number.
"""

from __future__ import annotations

import itertools
import math
import sys
import threading
import weakref
from typing import Any, Callable, Sequence

from .. import jax_private
from ..dry_run.execution import Dry
from ..dry_run.plans import is_reference
from ..identity import identity
from ..patching import around
from ..recording.tape import Tape
from ..recording.trees import is_array
from ..recording.values import dtype_of, shape_of
from . import private
from .programs import Programs, TooLong, scalar

_MAX_RUNS = 60_000
_MAX_TURNS = 48  # of one eager line within one step: a loop over layers or over leaves
_MAX_SOURCES = 8  # of one operand
_REARRANGING = ("broadcast_in_dim", "reshape", "convert_element_type", "copy")
_MAX_MASK = 1 << 24  # elements


class _Thread(threading.local):
    busy = False  # recording, which may itself run computations


class _Run:
    def __init__(self, described: list[Any], operands: int) -> None:
        # As `RunRecord` has it.
        self.described = described
        self.latest: list[Any] = [None] * operands


class Runs:
    """It also records what the tape is muted for, such as the initializers of parameters."""

    def __init__(self, tape: Tape, dry: Dry | None) -> None:
        self._tape = tape
        self._dry = dry
        self._thread = _Thread()
        self._programs = Programs(tape, self._hold)
        self._runs: dict[Any, _Run] = {}
        self._arrays: dict[int, tuple[Any, int, int]] = {}  # a weak reference, its number, a serial
        self._numbered = 0
        self._serials = itertools.count()
        self._clock = 0
        self._turns: dict[Any, int] | None = None  # since the latest backward pass began
        self._in_backward = False
        self._gave_up = False

    def install(self) -> None:
        jax_private.wrap_execution(self._wrap_execution)
        private.on_lone_primitive(self._primitive_ran)
        private.on_transfer(self._moved)
        for name in ("device_put", "device_get"):
            around("jax", name)(self._move)
        around("jax", "device_put_replicated")(self._as_primitive("replicate"))
        around("flax.jax_utils", "replicate")(self._as_primitive("replicate"))
        around("flax.jax_utils", "unreplicate")(self._as_primitive("first_replica"))

    def pmap_ran(self, call: Any, closed: Any, args: Sequence[Any], results: Sequence[Any]) -> None:
        """For old JAX, whose `pmap` is not built on `jit`."""
        axes = {"axis_name": call.axis_name, "in_axes": call.in_axes, "out_axes": call.out_axes}
        self._primitive_ran("xla_pmap", {"call_jaxpr": closed, **axes}, args, results)

    def model_traced(self, closed: Any) -> None:
        """A model entry is traced and never run."""
        self._attempt(self._jaxpr_ran, closed, closed.in_avals, ())

    def _attempt(self, action: Callable[..., None], *args: Any) -> None:
        thread, dry = self._thread, self._dry
        if thread.busy or self._gave_up or self._tape.asleep or (dry and dry.computing):
            return
        thread.busy = True
        try:
            if not self._tape.attempt(_unless_too_long, action, args):
                self._gave_up = True  # a record with a hole in it would prove what is not so
                self._tape.sections["step_runs"].clear()
        finally:
            thread.busy = False

    def _wrap_execution(self, run: Any, _: Any) -> Any:
        def recorded_step(*args: Any, **params: Any) -> Any:
            result = run(*args, **params)
            self._attempt(self._jaxpr_ran, params["jaxpr"], args, result[0])
            return result

        return recorded_step

    def _jaxpr_ran(self, closed: Any, args: Sequence[Any], results: Sequence[Any]) -> None:
        self._record(self._programs.number(closed), args, results)

    def _primitive_ran(self, name: str, params: dict[str, Any], args: Any, results: Any) -> None:
        def record() -> None:
            jaxpr = private.lone_equation(name, params, args, results)
            self._record(self._programs.number_by_content(jaxpr), args, results)

        self._attempt(record)

    def _as_primitive(self, name: str) -> Any:
        def hook(original: Any, /, *args: Any, **kwargs: Any) -> Any:
            result = original(*args, **kwargs)
            leaves = sys.modules["jax"].tree_util.tree_leaves
            if not jax_private.is_tracing():
                for given, made in zip(leaves(args[:1]), leaves(result)):
                    if made is not given:
                        self._primitive_ran(name, {}, [given], [made])
            return result

        return hook

    def _move(self, original: Any, /, *args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        self._moved(args[:1], result)
        return result

    def _moved(self, arrays: Any, copies: Any) -> None:
        def link() -> None:
            leaves = sys.modules["jax"].tree_util.tree_leaves
            for array, copy in zip(leaves(arrays), leaves(copies)):
                known = self._find(array)
                if known is not None:
                    self._name(copy, *known)

        self._attempt(link)

    def _record(self, program: int, args: Sequence[Any], results: Sequence[Any]) -> None:
        self._clock += 1
        run = self._run(program, len(args))
        described = run.described
        only_keys = described[5] > 0
        for index, arg in enumerate(args):
            if self._feed(run, index, arg) and only_keys and shape_of(arg) and not _is_key(arg):
                only_keys = False
        described[5] += 1
        described[6] += only_keys
        described[8] = described[8] and len(set(run.latest)) == 1
        _, inputs, outputs, _, _, equations, _ = self._tape.sections["step_programs"][program]
        handed_back = dict(zip(inputs, run.latest))
        if len(args) == len(equations) == len(outputs) == 1 and equations[0][0] in _REARRANGING:
            handed_back[outputs[0]] = hash((program, run.latest[0]))  # equal if the operands are
        for index, (variable, result) in enumerate(zip(outputs, results)):
            serial = handed_back[variable] if variable in handed_back else next(self._serials)
            self._name(result, described[3] + index, serial)

    def _run(self, program: int, operands: int) -> _Run:
        stack, phase = self._tape.stacks.here(), private.current_phase()
        differentiates = self._programs.differentiates[program]
        if differentiates or (phase >= private.BACKWARD and not self._in_backward):
            self._turns = {}
        self._in_backward = phase >= private.BACKWARD
        key = (program, stack, phase)
        described = self._tape.sections["step_programs"][program]
        turn = 0
        if self._turns is None and phase:
            self._turns = {}
        if self._turns is not None and operands <= 3 and len(described[5]) <= 8:
            turn = self._turns[key] = min(self._turns.get(key, -1) + 1, _MAX_TURNS)
        run = self._runs.get((key, turn))
        if run is None:
            if len(self._runs) >= _MAX_RUNS:
                raise TooLong
            feeds: list[Any] = [[] for _ in range(operands)]
            record = [program, stack, phase, self._numbered, feeds, 0, 0, self._clock, True]
            self._numbered += len(described[2])
            self._tape.sections["step_runs"].append(record)
            run = self._runs[key, turn] = _Run(record, operands)
        return run

    def _feed(self, run: _Run, index: int, arg: Any) -> bool:
        """Note where one operand came from. True if it is not what it was last time."""
        feeds = run.described[4][index]  # of [source, how many arrays, last time, made by the host]
        known = self._find(arg)
        if known is None:
            number = self._number_in(arg)
            serial = (number,) if number is not None else next(self._serials)
            if feeds and serial == run.latest[index]:
                source = next(feed[0] for feed in reversed(feeds) if feed[3])
            else:
                # All that the host makes after the first is one source, of which nothing is known.
                own = [feed[0] for feed in feeds if feed[3]]
                source = own[1] if len(own) > 1 else self._source(arg, described=not own)
            if number is None:
                self._name(arg, source, serial)
        else:
            source, serial = known
        changed = bool(serial != run.latest[index])
        run.latest[index] = serial
        is_as_before = bool(feeds) and feeds[-1][0] == source
        feed = feeds[-1] if is_as_before else next((f for f in feeds if f[0] == source), None)
        if feed is None and len(feeds) >= _MAX_SOURCES:
            source = feeds[-1][0] if len(feeds) > _MAX_SOURCES else self._source(arg, False)
            feed, known = next((feed for feed in feeds if feed[0] == source), None), None
        if feed is None:
            feeds.append([source, 1, self._clock, known is None])
        else:
            feed[1:3] = feed[1] + changed, self._clock
        return changed

    def _hold(self, array: Any) -> int:
        known = self._find(array)
        if known is not None:
            return known[0]
        source = self._source(array, True)
        self._name(array, source, next(self._serials))
        return source

    def _source(self, array: Any, described: bool) -> int:
        """Number an array that no recorded computation made."""
        number = self._number_in(array) if described else None
        triangle = self._triangle(array) if described else None
        type_id = self._tape.values.type_id_of(array)
        self._tape.sections["step_sources"].append((self._numbered, type_id, number, triangle))
        self._numbered += 1
        return self._numbered - 1

    def _has_values(self, array: Any) -> bool:
        """A real run reads nothing back from its devices."""
        if hasattr(array, "sharding"):
            dry = self._dry if self._tape.dry else None
            if dry is None or not is_array(array) or is_reference(getattr(array, "aval", None)):
                return False
            return not (dry.placeholders.is_marked(array) or dry.deletions.holds(array))
        return is_array(array)

    def _number_in(self, array: Any) -> float | None:
        is_number = isinstance(array, (int, float))
        return (
            scalar(array)
            if is_number or (not shape_of(array) and self._has_values(array))
            else None
        )

    def _triangle(self, array: Any) -> list[float | None] | None:
        """The numbers below, on and above the diagonal, if it is a triangular mask."""
        shape = shape_of(array)
        is_square = len(shape) > 1 and shape[-1] == shape[-2] > 2
        if not is_square or not 0 < math.prod(shape) <= _MAX_MASK or not self._has_values(array):
            return None
        numpy = sys.modules["numpy"]
        with sys.modules["jax"].transfer_guard("allow"):
            squares = numpy.asarray(array).reshape(-1, *shape[-2:])
        below, on, above = squares[0, 1, 0], squares[0, 0, 0], squares[0, 0, 1]
        if below == above or on not in (below, above):
            return None
        lower = numpy.tri(shape[-1], k=0 if on == below else -1, dtype=bool)
        if not (squares == numpy.where(lower, below, above)).all():
            return None
        return [scalar(below), scalar(on), scalar(above)]

    def _find(self, array: Any) -> tuple[int, int] | None:
        data = _data_of(array)
        entry = self._arrays.get(identity(data))
        return entry[1:] if entry is not None and entry[0]() is data else None

    def _name(self, array: Any, number: int, serial: Any) -> None:
        data = _data_of(array)
        if type(data).__weakrefoffset__:  # a Python number takes no weak reference
            self._arrays[identity(data)] = (weakref.ref(data), number, serial)


def _unless_too_long(action: Callable[..., None], args: Sequence[Any]) -> bool:
    try:
        action(*args)
    except TooLong:
        return False
    return True


def _data_of(array: Any) -> Any:
    """The object that the program holds. JAX wraps keys and NumPy arrays anew for each call."""
    kind = type(array).__name__
    if kind == "ArrayImpl":
        return array
    is_wrapped = kind == "TypedNdArray"
    data = private.host_array_in(array) if is_wrapped else jax_private.key_data(array)
    return array if data is None else data


def _is_key(array: Any) -> bool:
    return dtype_of(array).startswith(("key", "uint32"))
