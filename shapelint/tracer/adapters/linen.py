"""Flax linen."""

from __future__ import annotations

import sys
from functools import partial
from typing import Any

from ..patching import around, wrapping
from ..recording.calls import OpenCall, declare, named_arguments, watched
from ..recording.stacks import NO_STACK
from ..recording.tape import Tape
from ..recording.trees import arrays
from ..recording.values import shape_of
from .linen_shape_checks import ShapeChecks

_MODULE, _SCOPE = "flax.linen.module", "flax.core.scope"
_MAX_CONSTRUCTIONS = 100_000


def install(tape: Tape) -> None:
    constructions: dict[int, int] = {}  # a module's id to the stack that made it
    shape_checks = ShapeChecks()

    def made(module: Any) -> int:
        return constructions.get(id(module), NO_STACK)

    @around(_MODULE, "Module.__post_init__")
    def construct(original: Any, module: Any) -> Any:
        again = "_state" in vars(module)  # `setup` has assigned it to an attribute
        if tape.recording and not again and len(constructions) < _MAX_CONSTRUCTIONS:
            constructions[id(module)] = tape.stacks.here()
        return original(module)

    @around(_MODULE, "Module.clone")
    def clone(original: Any, module: Any, /, *args: Any, **kwargs: Any) -> Any:
        copy = original(module, *args, **kwargs)
        if id(copy) in constructions:
            constructions[id(copy)] = made(module)
        return copy

    @around(_MODULE, "Module._call_wrapped_method")
    def call_method(original: Any, module: Any, function: Any, args: Any, kwargs: Any) -> Any:
        def begin() -> OpenCall | None:
            method = getattr(function, "__name__", "__call__")
            if module.scope is None:
                return None
            arguments = named_arguments(function, args, kwargs)
            path = tuple(module.scope.path)
            return OpenCall(
                tape, "module", "linen", type(module), method, path, arguments, made(module)
            )

        return watched(tape, begin, lambda: original(module, function, args, kwargs))

    def application(kind: str) -> Any:
        def build(original: Any, /, *outer: Any, **options: Any) -> Any:
            given = {**dict(zip(("fn", "module", "mutable"), outer)), **options}
            function, module = given["fn"], given["module"]

            def run(built: Any, /, *args: Any, **kwargs: Any) -> Any:
                def begin() -> OpenCall:
                    arguments = named_arguments(function, args[1:], kwargs)
                    streams = arguments.pop("rngs", None) if kind == "apply" else args[0]
                    variables = args[0] if kind == "apply" else None
                    method = getattr(function, "__name__", "__call__")
                    call = OpenCall(
                        tape, kind, "linen", type(module), method, (), arguments, made(module),
                        variables,
                    )  # fmt: skip
                    call.record["streams"] = sorted(streams) if isinstance(streams, dict) else []
                    return call

                return watched(tape, begin, lambda: built(*args, **kwargs))

            return wrapping(original(*outer, **options), run)

        return build

    around(_MODULE, "apply")(application("apply"))
    around(_MODULE, "init_with_output")(application("init"))

    def declared(scope: Any, collection: str, name: str, run: Any, wanted: Any) -> Any:
        if not tape.recording:
            return run()
        path = (*scope.path, name)
        existed = scope.has_variable(collection, name)
        try:
            with tape.muted():  # the initializer, and Flax's check of its shape
                result = run()
        except Exception as error:
            stored = scope.get_variable(collection, name) if existed else None
            tape.attempt(declare, tape, collection, path, stored, False, wanted(), error)
            raise
        stored = scope.get_variable(collection, name)
        tape.attempt(declare, tape, collection, path, stored, not existed)
        return result

    @around(_SCOPE, "Scope.param")
    def param(original: Any, scope: Any, /, *args: Any, **kwargs: Any) -> Any:
        def wanted() -> Any:
            with tape.muted():
                return _initializer_shape(args[1:], kwargs)

        def run() -> Any:
            if tape.dry and len(args) > 1 and kwargs.keys() <= {"unbox"}:
                return shape_checks.param(partial(original, **kwargs), scope, *args)
            return original(scope, *args, **kwargs)

        return declared(scope, "params", args[0] if args else kwargs.get("name", ""), run, wanted)

    @around(_SCOPE, "Scope.variable")
    def variable(original: Any, scope: Any, /, *args: Any, **kwargs: Any) -> Any:
        given = {**dict(zip(("col", "name"), args)), **kwargs}
        return declared(
            scope,
            given["col"],
            given["name"],
            lambda: original(scope, *args, **kwargs),
            lambda: None,
        )


def _initializer_shape(args: Any, kwargs: dict[str, Any]) -> Any:
    jax = sys.modules["jax"]
    options = {name: value for name, value in kwargs.items() if name != "unbox"}
    try:
        made = jax.eval_shape(lambda: args[0](jax.random.PRNGKey(0), *args[1:], **options))
        return shape_of(arrays(made, 1)[0][1])
    except Exception:  # the initializer itself is what failed
        return None
