"""The input of a convolution has the wrong channels, layout or rank.

Flax and Haiku put channels last; Equinox and `lax.conv` put them first. The finding says which
axis was read as channels, and where it and the kernel got their sizes.

## Faulty

```python
import jax.numpy as jnp
from flax import nnx

conv = nnx.Conv(3, 8, (3, 3), rngs=nnx.Rngs(0))
images = jnp.ones((2, 3, 16, 16))
print(conv(images).shape)
```

## Fixed

```python
import jax.numpy as jnp
from flax import nnx

conv = nnx.Conv(3, 8, (3, 3), rngs=nnx.Rngs(0))
images = jnp.ones((2, 16, 16, 3))
print(conv(images).shape)
```
"""

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Axis, Crash, Graph
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.sides import of_rank, unequal_axes

RULE = Rule("conv-input", Severity.ERROR, __doc__)


@RULE.on_crash(Tier.OPERATION)
def wrong_input(graph: Graph, crash: Crash) -> Finding | None:
    called = crash.frame("conv_general_dilated")
    if called is None or len(crash.operands) < 2:
        return None
    image, kernel = crash.operands[:2]
    if image.rank != kernel.rank:
        message = f"a convolution by `{kernel.type}` needs {kernel.rank} axes, not `{image.type}`"
        return blame(crash, message, [of_rank(image, kernel.rank)])
    channels, inputs = _channel_axes(called.settings)
    axes = [Axis(image, channels), Axis(kernel, inputs)]
    wanted = axes[1].size * called.settings.get("feature_group_count", 1)
    if axes[0].size == wanted:
        return None
    message = f"the convolution takes {wanted} channels, but `{image.type}` has {axes[0].size}"
    help = ""
    if wanted in image.shape[1:]:
        help = f"move axis {image.shape.index(wanted, 1)} to {channels}, where channels are read"
    return blame(crash, message, unequal_axes(*axes, aligned=False), help=help)


def _channel_axes(settings: dict[str, object]) -> tuple[int, int]:
    numbers = settings.get("dimension_numbers")
    if isinstance(numbers, list):
        return numbers[0][1], numbers[1][1]
    image, kernel = (settings.get(f"dimension_numbers.{side}") for side in (0, 1))
    if isinstance(image, str) and isinstance(kernel, str) and "C" in image and "I" in kernel:
        return image.index("C"), kernel.index("I")
    return 1, 1
