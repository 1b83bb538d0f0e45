"""Every use of JAX's private API, and a self-test that says whether this JAX still has it."""

from __future__ import annotations

import dis
import functools
import inspect
import operator
import os
import re
import sys
from itertools import islice
from types import FrameType
from typing import Any, Callable, Iterable, Iterator, Sequence

from .patching import replace

_REQUIRED = (
    "core:Primitive.bind",
    "core:Tracer",
    "core:eval_jaxpr",
    "core:physical_aval",
    "core:trace_state_clean",
    "array:ArrayImpl._check_if_deleted",
    "sharding_impls:SingleDeviceSharding",
    "interpreters.mlir:_lowerings",
    "interpreters.mlir:_platform_specific_lowerings",
    "dispatch:runtime_tokens",
    "api:_check_input_dtype_grad",
    "api:_check_scalar",
    "dispatch:xla_primitive_callable",
    "pjit:_pjit_call_impl_python",
    "traceback_util:filter_traceback",
    "interpreters.ad:JVPTracer",
    "interpreters.batching:BatchTracer",
    "interpreters.partial_eval:DynamicJaxprTrace.new_arg",
    "interpreters.partial_eval:JaxprTrace.new_arg",
    "interpreters.partial_eval:JaxprStackFrame.to_jaxpr",
    "interpreters.partial_eval:dce_jaxpr",
    "interpreters.pxla:batched_device_put",
)
# A primitive bound from these files is JAX at work, not the program.
_MACHINERY = (os.sep + "partial_eval.py", os.sep + "ad.py")
_REARRANGING = {
    "broadcast_in_dim",
    "convert_element_type",
    "pvary",
    "reshape",
    "squeeze",
    "transpose",
}
_ALONG_AN_AXIS = re.compile(r"jax\..*(softmax|logsumexp)\w*")
PLAIN_ARRAYS = ("ArrayImpl", "DynamicJaxprTracer")  # the commonest kinds, which wrap no other
_JAXPRS = ("Jaxpr", "ClosedJaxpr")
_DIFFERENTIATING = {"JVPTracer", "LinearizeTracer"}

_tracer_types: list[type] = []


def _get(name: str) -> Any:
    module, get = _getter(name)
    return get(sys.modules[module])


@functools.lru_cache(maxsize=None)
def _getter(name: str) -> tuple[str, Callable[[Any], Any]]:
    module, _, attributes = name.partition(":")
    return "jax._src." + module, operator.attrgetter(attributes)


def _wrap(name: str, wrapper: Callable[[Any], Any]) -> None:
    module, _, attributes = name.partition(":")
    *owners, attribute = attributes.split(".")
    owner = functools.reduce(getattr, owners, sys.modules["jax._src." + module])
    original = getattr(owner, attribute)
    replace(owner, attribute, functools.wraps(original)(wrapper(original)))


def missing() -> list[str]:
    """The private names that this JAX lacks. The tracer hooks nothing unless there are none."""
    absent = []
    for name in _REQUIRED:
        try:
            _get(name)
        except (KeyError, AttributeError):
            absent.append("jax._src." + name.replace(":", "."))
    if not absent:
        _tracer_types[:] = [_get("core:Tracer")]
        if "jaxpr" not in inspect.signature(_get("pjit:_pjit_call_impl_python")).parameters:
            absent.append("jax._src.pjit._pjit_call_impl_python(jaxpr=...)")
        elif not 2 <= _execution_results() <= 4:
            absent.append("jax._src.pjit._pjit_call_impl_python(...) -> tuple")
    return absent


def hide_frames_under(folder: str) -> None:
    for module in ("traceback_util", "source_info_util"):
        _get(module + ":register_exclusion")(folder)


def is_tracer(thing: Any) -> bool:
    return bool(_tracer_types) and _tracer_types[0] in type(thing).__mro__


def is_tracing() -> bool:
    """Whether this thread is inside a transform."""
    is_imported = bool(_tracer_types) and "jax._src.core" in sys.modules  # a fork may hide it
    return is_imported and not _get("core:trace_state_clean")()


def unwrap(thing: Any) -> tuple[Any, int | None]:
    """What a `grad` or `vmap` tracer stands for, and the mapped axis. Otherwise (None, None)."""
    name = type(thing).__name__
    if name in _DIFFERENTIATING:
        return thing.primal, None
    if name == "BatchTracer":
        return thing.val, thing.batch_dim if type(thing.batch_dim) is int else None
    return None, None


def rearranged_from(tracer: Any) -> Any:
    """The tracer that JAX only squeezed, transposed or cast to make this one, if it says."""
    equation = getattr(tracer, "parent", None) if is_tracer(tracer) else None
    if getattr(getattr(equation, "primitive", None), "name", "") not in _REARRANGING:
        return None
    return equation.in_tracers[0]  # type: ignore[union-attr]


def splits_across_devices(filename: str) -> bool:
    return filename.endswith(os.sep + "shard_map.py")


def is_machinery(filename: str) -> bool:
    return filename.endswith(_MACHINERY)


def starts_trace(filename: str) -> bool:
    """Whether a frame of this file lies outside the function being traced."""
    return filename.endswith(_MACHINERY[0])


def is_staged(thing: Any) -> bool:
    """Whether `thing` is part of a jaxpr under construction, rather than a computed array."""
    inner, _ = unwrap(thing)
    return is_tracer(thing) if inner is None else is_staged(inner)


def wrap_bind(wrapper: Callable[[Any], Any]) -> None:
    """Wrap every `bind(primitive, *operands, **params)`."""
    pending = [_get("core:Primitive")]
    while pending:
        kind = pending.pop()
        pending += kind.__subclasses__()
        if "bind" in vars(kind) and not hasattr(kind.bind, "__wrapped__"):
            replace(kind, "bind", functools.wraps(kind.bind)(wrapper(kind.bind)))


def on_trace_argument(callback: Callable[[Any, Any, bool], None]) -> None:
    """`callback(trace, tracer, first)` for each argument of a function about to be traced."""

    def wrapper(new_arg: Any) -> Any:
        def hooked(trace: Any, *args: Any, **kwargs: Any) -> Any:
            tracer = new_arg(trace, *args, **kwargs)
            frame = getattr(trace, "frame", None)
            if frame is not None:
                callback(frame, tracer, len(frame.invars) == 1)
            elif not tracer.pval.is_known():
                callback(trace, tracer, False)
            return tracer

        return hooked

    _wrap("interpreters.partial_eval:DynamicJaxprTrace.new_arg", wrapper)
    _wrap("interpreters.partial_eval:JaxprTrace.new_arg", wrapper)


def on_trace_end(callback: Callable[[Any, Sequence[Any], Any], None]) -> None:
    """`callback(trace, returned tracers, jaxpr)` when a function has been traced."""

    def wrapper(to_jaxpr: Any) -> Any:
        def hooked(frame: Any, *args: Any, **kwargs: Any) -> Any:
            result = to_jaxpr(frame, *args, **kwargs)
            returned = next((arg for arg in args if isinstance(arg, (list, tuple))), ())
            callback(frame, returned, result[0])
            return result

        return hooked

    _wrap("interpreters.partial_eval:JaxprStackFrame.to_jaxpr", wrapper)


def before(name: str, callback: Callable[[Any], None]) -> None:
    def wrapper(original: Any) -> Any:
        def hooked(first: Any, *args: Any, **kwargs: Any) -> Any:
            callback(first)
            return original(first, *args, **kwargs)

        return hooked

    _wrap(name, wrapper)


def on_loss(callback: Callable[[Any], None]) -> None:
    """`callback(value)` with what a function under `grad` returned."""
    before("api:_check_scalar", callback)


def on_differentiated(callback: Callable[[Any], None]) -> None:
    """`callback(array)` for each array that `grad` is about to differentiate with respect to."""

    def wrapper(check: Any) -> Any:
        def hooked(*args: Any) -> Any:
            callback(args[-1])
            return check(*args)

        return hooked

    _wrap("api:_check_input_dtype_grad", wrapper)


def on_traceback_filter(callback: Callable[[Any], None]) -> None:
    """`callback(traceback)` before JAX removes its own frames from it."""
    before("traceback_util:filter_traceback", callback)


def wrap_execution(wrapper: Callable[[Any, Any], Any]) -> None:
    """Wrap the function that runs a jaxpr: `wrapper(original, result_without_executable)`.

    A result that holds no executable keeps later calls off the C++ fast path.
    """
    most: tuple[Any, ...] = (None, None, [])
    padding = most[: _execution_results() - 1]
    _wrap("pjit:_pjit_call_impl_python", lambda run: wrapper(run, lambda outs: (outs, *padding)))


def _execution_results() -> int:
    """How many things running a jaxpr returns. That changes between releases, so the code says."""
    code = list(dis.get_instructions(inspect.unwrap(_get("pjit:_pjit_call_impl_python"))))
    returns = [index for index, each in enumerate(code) if each.opname == "RETURN_VALUE"]
    built = [each for each in code[: max(returns, default=0)] if each.opname == "BUILD_TUPLE"]
    return int(built[-1].argval) if built else 0


def wrap_unjitted_primitives(answer: Callable[..., Any]) -> None:
    """Old JAX runs a lone primitive without `jit`. `answer(avals, args, run)` gives its outputs."""
    if "in_avals" not in inspect.signature(_get("dispatch:xla_primitive_callable")).parameters:
        return

    def wrapper(compile_primitive: Any) -> Any:
        def hooked(primitive: Any, avals: Any, *layout: Any, **params: Any) -> Any:
            results = primitive.abstract_eval(*avals, **params)[0]
            many = primitive.multiple_results

            def call(*args: Any) -> Any:
                def run() -> Any:
                    outputs = compile_primitive(primitive, avals, *layout, **params)(*args)
                    return outputs if many else [outputs]

                outputs = answer(results if many else [results], args, run)
                return outputs if many else outputs[0]

            return call

        return hooked

    _wrap("dispatch:xla_primitive_callable", wrapper)


def open_jaxpr(thing: Any) -> Any:
    """The jaxpr in `thing`, closed or not; None if it is something else."""
    if type(thing).__name__ not in _JAXPRS:
        return None
    return getattr(thing, "jaxpr", thing)


def inner_jaxprs(params: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, param in params.items():
        items = param if type(param) is tuple else (param,)
        if items and type(items[0]).__name__ in _JAXPRS:  # others may be as long as the operands
            yield from ((name, jaxpr) for jaxpr in map(open_jaxpr, items) if jaxpr is not None)


def primal_jaxpr(frames: Iterable[FrameType], known: dict[Any, Any]) -> Any:
    """The jaxpr of JAX's own softmax or logsumexp, if `frames` are binding one as `custom_jvp`."""
    frame = next((f for f in islice(frames, 12) if f.f_code.co_name == "__call__"), None)
    if frame is None or not frame.f_code.co_filename.endswith("custom_derivatives.py"):
        return None
    wrapper, args = frame.f_locals["self"], frame.f_locals["args"]
    function, jax = wrapper.fun, sys.modules["jax"]
    name = ".".join(str(getattr(function, part, "")) for part in ("__module__", "__name__"))
    if not _ALONG_AN_AXIS.fullmatch(name):
        return None
    static = {index: args[index] for index in wrapper.nondiff_argnums}
    leaves, tree = jax.tree_util.tree_flatten([a for i, a in enumerate(args) if i not in static])
    types = [jax.ShapeDtypeStruct(jax.numpy.shape(x), jax.numpy.result_type(x)) for x in leaves]

    def call(*operands: Any) -> Any:
        dynamic = iter(tree.unflatten(operands))
        return function(*(static[i] if i in static else next(dynamic) for i in range(len(args))))

    key = (function, repr(static), tree, *types)
    if key not in known:
        known[key] = jax.make_jaxpr(call)(*types).jaxpr
    return known[key]


def is_literal(atom: Any) -> bool:
    return hasattr(atom, "val")


def slice_function(closed: Any, wanted: Sequence[bool]) -> tuple[Any, Any, Sequence[bool]]:
    """The part of `closed` that gives the wanted outputs: jaxpr, function, operands used."""
    jaxpr, used = _get("interpreters.partial_eval:dce_jaxpr")(open_jaxpr(closed), list(wanted))
    evaluate = _get("core:eval_jaxpr")
    return jaxpr, lambda *args: evaluate(jaxpr, closed.consts, *args), used


def used_operands(jaxpr: Any) -> list[bool]:
    return list(_get("interpreters.partial_eval:dce_jaxpr")(jaxpr, [True] * len(jaxpr.outvars))[1])


def lowering_rules(primitive: Any) -> tuple[bool, bool]:
    """Whether it has a rule for every platform, and whether it has one for some platform."""
    by_platform = _get("interpreters.mlir:_platform_specific_lowerings").values()
    general = primitive in _get("interpreters.mlir:_lowerings")
    return general, any(primitive in rules for rules in by_platform)


def forget_effects() -> None:
    """After a callback has failed, every later wait for effects would raise its error again."""
    _get("dispatch:runtime_tokens").clear()


def array_class() -> Any:
    return _get("array:ArrayImpl")


def single_device_sharding(device: Any) -> Any:
    """Its public name is deprecated, and a program may turn warnings into errors."""
    module = sys.modules["jax._src.sharding_impls"]
    return getattr(module, "make_single_device_sharding", module.SingleDeviceSharding)(device)


def physical_aval(aval: Any) -> Any:
    """A typed key's `uint32` data; any other aval as it is."""
    return _get("core:physical_aval")(aval)


def wrap_key(aval: Any, data: Any) -> Any:
    prng = sys.modules.get("jax._src.prng") or sys.modules["jax._src.random.prng"]
    kind = getattr(prng, "PRNGKeyArrayImpl", None) or prng.PRNGKeyArray
    return kind(getattr(aval.dtype, "_impl", None) or aval.dtype.impl, data)


def alias(array: Any, aval: Any) -> Any:
    """A new array object of type `aval` on the buffers of `array`."""
    return type(array)(aval, array.sharding, array._arrays, array._committed, True)


def put_on_default_device(aval: Any, host: Any) -> Any:
    """An uncommitted array on the memory of `host`. No primitive is bound, so no trace sees it."""
    jax = sys.modules["jax"]
    device = jax.local_devices()[0]
    sharding = single_device_sharding(device)
    return _get("interpreters.pxla:batched_device_put")(aval, sharding, [host], [device], False)


def is_key(thing: Any) -> bool:
    return str(getattr(thing, "dtype", "")).startswith("key")


def key_data(thing: Any) -> Any:
    """The array inside a computed typed key. JAX takes it out and puts it back unseen."""
    is_typed_key = type(thing).__name__.startswith("PRNGKeyArray")
    return getattr(thing, "_base_array", None) if is_typed_key else None


def aval_of(described: Any) -> Any:
    return _get("core:ShapedArray")(described.shape, described.dtype)
