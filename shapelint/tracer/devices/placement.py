"""Puts placeholders on the devices where the real arrays would be, without copying them."""

from __future__ import annotations

import sys
from typing import Any, Sequence

from .. import jax_private
from ..dry_run.placeholders import Placeholders
from ..dry_run.plans import is_small
from . import private


def result_shardings(args: Sequence[Any], params: dict[str, Any]) -> list[Any]:
    """Where each result of a `jit` lives; None for the default device.

    Where XLA would choose, a result is split like an operand of its type, as state that goes in
    and out is. Any other is replicated.
    """
    jaxpr = jax_private.open_jaxpr(params["jaxpr"])
    asked = [
        private.as_given(s) if private.devices_of(s) else None for s in params["out_shardings"]
    ]
    placed = [(arg, arg.sharding) for arg in args if private.is_committed(arg)]
    placed += [(a, s) for a, s in zip(args, params["in_shardings"]) if _is_named(s)]
    meshes: list[Any] = [params.get("ctx_mesh"), *(s.mesh for _, s in placed if _is_named(s))]
    meshes = [mesh for mesh in meshes if type(mesh).__name__ == "Mesh" and not mesh.empty]
    alike = {_type_of(arg): s for arg, s in reversed(placed) if _is_named(s)}
    pinned, single = _pinned(jaxpr, meshes), home(args)
    if not meshes:
        return [sharding or single for sharding in asked]

    def infer(atom: Any) -> Any:
        typed: Any = getattr(atom.aval, "sharding", None)
        abstract = typed.mesh if typed is not None and not typed.mesh.empty else None
        mesh = _concrete(abstract, meshes) if abstract else next(iter(meshes), None)
        if mesh is not None and abstract and (any(typed.spec) or private.is_explicit(abstract)):
            return _named(mesh, typed.spec)
        if id(atom) in pinned or mesh is None:
            return pinned.get(id(atom), single)
        return alike.get(_type_of(atom.aval)) or _named(mesh, ())

    return [sharding or infer(atom) for sharding, atom in zip(asked, jaxpr.outvars)]


def home(args: Sequence[Any]) -> Any:
    """Results stay on the one device that an operand was put on, such as the host."""
    placed = next((arg.sharding for arg in args if private.is_committed(arg)), None)
    return placed if type(placed).__name__ == "SingleDeviceSharding" else None


def placed(array: Any, sharding: Any) -> Any:
    """A result that was computed apart from its `jit`, where that would have left it."""
    if not _is_named(sharding) or array.sharding == sharding or not _fits(array.aval, sharding):
        return array
    return sys.modules["jax"].device_put(array, sharding)


def _pinned(jaxpr: Any, meshes: list[Any]) -> dict[int, Any]:
    """The results of `with_sharding_constraint` and `shard_map`. Their meshes join `meshes`."""
    pinned = {}
    for equation in jaxpr.eqns:
        if equation.primitive.name not in ("sharding_constraint", "shard_map"):
            continue
        mesh, specs = private.placement_of(equation)
        mesh = _concrete(mesh, meshes)
        if mesh is not None:
            meshes.append(mesh)
            for variable, spec in zip(equation.outvars, specs):
                if _divides(variable.aval, mesh, spec):
                    pinned[id(variable)] = _named(mesh, spec)
    return pinned


def _divides(aval: Any, mesh: Any, spec: Any) -> bool:
    """A constraint may leave an axis open, or split it unevenly. An array may not."""
    if not all(entry is None or isinstance(entry, (str, tuple)) for entry in spec):
        return False
    try:
        _named(mesh, spec).shard_shape(aval.shape)
    except ValueError:
        return False
    return True


def _concrete(mesh: Any, meshes: Sequence[Any]) -> Any:
    if mesh is None or type(mesh).__name__ == "Mesh":
        return mesh
    return next((other for other in meshes if other.shape == mesh.shape), None)


def _named(mesh: Any, spec: Any) -> Any:
    sharding = sys.modules["jax"].sharding
    is_spec = isinstance(spec, sharding.PartitionSpec)
    return sharding.NamedSharding(mesh, spec if is_spec else sharding.PartitionSpec(*spec))


def _is_named(sharding: Any) -> bool:
    return type(sharding).__name__ == "NamedSharding" and bool(private.devices_of(sharding))


def _type_of(thing: Any) -> tuple[Any, Any]:
    return getattr(thing, "shape", None), getattr(thing, "dtype", None)


class Transfers:
    """`device_put` would make a real copy of a placeholder for every device."""

    def __init__(self, placeholders: Placeholders) -> None:
        self._placeholders = placeholders

    def install(self) -> None:
        private.wrap("dispatch", "_device_put_impl", self._put)
        private.wrap("interpreters.pxla", "batched_device_put", self._put_each)

    def _is_placeholder(self, array: Any) -> bool:
        marked = self._placeholders.is_marked(array)
        return marked and not is_small(array) and not jax_private.is_key(array)

    def _put(self, put: Any, array: Any, *args: Any, **options: Any) -> Any:
        target = args[0] if args else options.get("device")
        jax = sys.modules["jax"]
        if isinstance(target, jax.Device):
            target = jax_private.single_device_sharding(target)
        if not self._is_placeholder(array) or not private.devices_of(target):
            return put(array, *args, **options)
        if _is_named(target) and not _fits(array.aval, target):
            return put(array, *args, **options)  # JAX says what is wrong
        return self._placeholders.make(options.get("aval") or array.aval, target)

    def _put_each(
        self, put: Any, aval: Any, sharding: Any, shares: Any, *rest: Any, **k: Any
    ) -> Any:
        if len(shares) < 2 or not all(map(self._is_placeholder, shares)):
            return put(aval, sharding, shares, *rest, **k)
        with sys.modules["jax"].transfer_guard("allow"):
            view = sys.modules["numpy"].asarray(shares[0])
            array = put(aval, sharding, [view] * len(shares), *rest, **k)
        self._placeholders.mark(array)
        return array


def _fits(aval: Any, sharding: Any) -> bool:
    return len(sharding.spec) <= aval.ndim and _divides(aval, sharding.mesh, sharding.spec)
