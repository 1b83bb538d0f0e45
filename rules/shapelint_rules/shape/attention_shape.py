"""An attention mask has the wrong shape, or the features do not divide among the heads.

A mask must broadcast to `[batch, heads, queries, keys]`. A `[batch, keys]` padding mask passes
with a batch of one, as at init, and fails later.

## Faulty

```python
import jax
import jax.numpy as jnp
from flax import linen as nn

tokens = jnp.ones((3, 5, 8))
keep = jnp.ones((3, 5), bool)
mask = keep
attention = nn.MultiHeadDotProductAttention(num_heads=2)
attention.init(jax.random.key(0), tokens, mask=mask)
```

## Fixed

```python
import jax
import jax.numpy as jnp
from flax import linen as nn

tokens = jnp.ones((3, 5, 8))
keep = jnp.ones((3, 5), bool)
mask = nn.make_attention_mask(keep, keep)
attention = nn.MultiHeadDotProductAttention(num_heads=2)
attention.init(jax.random.key(0), tokens, mask=mask)
```
"""

import re

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.operands import broadcast_conflict
from shapelint_rules.causes.sides import Side, of_rank, unequal_axes

RULE = Rule("attention-shape", Severity.ERROR, __doc__)


@RULE.on_crash(Tier.TRANSFORM)
def mask_or_heads(graph: Graph, crash: Crash) -> Finding | None:
    beneath = [frame for frame in crash.frames if frame.frame in crash.beneath_user]
    frames = [f for f in beneath if re.search("attention", f.frame.path + f.frame.function, re.I)]
    if frames and "divisible" in crash.message and (inputs := list(frames[0].arrays.values())):
        heads = [Side(number=int(count)) for count in re.findall(r"\d+", crash.headline)[-1:]]
        message = f"the features of `{inputs[0].type}` do not divide among the attention heads"
        return blame(crash, message, [Side(inputs[0], (inputs[0].rank - 1,)), *heads])
    mask = next((f.arrays["mask",] for f in frames if ("mask",) in f.arrays), None)
    if mask is None or not (mask in crash.operands or "mask" in crash.message.lower()):
        return None
    scores = max((v for v in crash.operands if v is not mask), key=lambda v: v.rank, default=None)
    message = f"the mask `{mask.type}` does not fit the attention scores"
    message += f" `{scores.type}`" if scores else ""
    help = "give the mask the axes `[batch, 1, queries, keys]`"
    if scores and scores.rank == mask.rank and (axes := broadcast_conflict([mask, scores])):
        return blame(crash, message, unequal_axes(*axes)[:1], help=help)
    side = of_rank(mask, scores.rank if scores else 4, (*mask.shape[:1], 0, 0, *mask.shape[-1:]))
    return blame(crash, message, [side], here=f"the mask has {mask.rank} axes", help=help)
