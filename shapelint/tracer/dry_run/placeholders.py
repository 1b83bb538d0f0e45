"""Arrays that stand in for results: real `jax.Array`s that take no memory of their own."""

from __future__ import annotations

import math
import mmap
import sys
import weakref
from typing import Any

from .. import jax_private
from ..identity import identity

_FILLED = 1 << 16  # elements; larger arrays are views of untouched zero pages
_FILLED_AT_RANDOM = 1 << 22
_DRAWN = 65_537  # then they repeat, which is far quicker; a prime, so that rows still differ


class Placeholders:
    """The second trace of a crash uses `other_values`, to see whether values decided it."""

    def __init__(self) -> None:
        self.other_values = False
        self.made = False
        self.marks = 0  # how many arrays have been marked
        self._templates: dict[Any, Any] = {}
        self._marked: dict[int, Any] = {}
        self._all_true: dict[int, Any] = {}

    def mark(self, array: Any) -> None:
        """Note that the values of `array` mean nothing."""
        self.marks += 1
        self._marked[identity(array)] = weakref.ref(array)

    def is_marked(self, array: Any) -> bool:
        reference = self._marked.get(identity(array))
        return reference is not None and reference() is array

    def is_all_true(self, array: Any) -> bool:
        """Whether `array` stands for one that is true throughout, even if too large to fill."""
        reference = self._all_true.get(identity(array))
        return reference is not None and reference() is array

    def make(self, aval: Any, sharding: Any = None, fill: Any = None) -> Any:
        """A new array of type `aval`. With `fill`, that is its true value."""
        if aval.dtype == sys.modules["jax"].dtypes.float0:  # JAX keeps these on the host too
            return sys.modules["numpy"].zeros(aval.shape, aval.dtype)
        data_type = jax_private.physical_aval(aval)
        key = (data_type.shape, data_type.dtype, sharding, repr(fill))
        template = self._templates.get(key)
        if template is None or template.is_deleted():
            template = self._templates[key] = self._put(data_type, sharding, fill)
        array = jax_private.alias(template, data_type)
        if data_type.dtype != aval.dtype:
            array = jax_private.wrap_key(aval, array)
        if fill is True:
            self._all_true[identity(array)] = weakref.ref(array)
        if fill is None or math.prod(aval.shape) > _FILLED:
            self.made = True
            self.mark(array)
        return array

    def _put(self, aval: Any, sharding: Any, fill: Any) -> Any:
        jax = sys.modules["jax"]
        with jax.transfer_guard("allow"), jax.ensure_compile_time_eval():
            if sharding is None:
                host = self._host_array(aval.shape, aval.dtype, fill)
                return jax_private.put_on_default_device(aval, host)
            shard = self._host_array(sharding.shard_shape(aval.shape), aval.dtype, fill)
            return jax.make_array_from_callback(aval.shape, sharding, lambda _: shard)

    def _host_array(self, shape: tuple[int, ...], dtype: Any, fill: Any) -> Any:
        numpy = sys.modules["numpy"]
        size = math.prod(shape)
        whole = dtype.kind in "biu"
        if fill is not None and size <= _FILLED:
            return numpy.full(shape, fill, dtype)
        if self.other_values and size <= _FILLED_AT_RANDOM:
            drawn = _draw(shape if size <= _DRAWN else (_DRAWN,), whole, seed=size)
            return numpy.resize(numpy.asarray(drawn, dtype), shape)
        if size <= _FILLED:
            # Rows sum to one and nothing is zero, so sampling and division by a loss go through.
            return numpy.full(shape, 0 if whole else 1 / max(shape[-1] if shape else 2, 1), dtype)
        pages = mmap.mmap(-1, size * dtype.itemsize, **_READ_ONLY)
        return numpy.frombuffer(pages, numpy.uint8).view(dtype).reshape(shape)


def _draw(shape: tuple[int, ...], whole: bool, seed: int) -> Any:
    """Zeros and ones, or numbers of both signs and of many magnitudes. A scalar is positive."""
    random = sys.modules["numpy"].random.RandomState(seed)
    if whole:
        return random.randint(2, size=shape) | (math.prod(shape) == 1)
    spread = 10.0 ** random.uniform(-2, 3, size=shape)
    return spread * (random.choice([-1, 1], shape) if shape else 1)


_READ_ONLY: dict[str, Any] = (
    {"flags": mmap.MAP_PRIVATE, "prot": mmap.PROT_READ} if hasattr(mmap, "PROT_READ") else {}
)
