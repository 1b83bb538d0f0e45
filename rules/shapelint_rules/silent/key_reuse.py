"""One random key makes two draws, which are then equal or correlated.

A key is not a generator: it gives the same bits each time. The rule follows keys, typed or legacy,
through splits and into jitted functions, and reports draws that meet in one computation, and
dropout whose key is the same at every step or for every example under `vmap`. It leaves alone what
repeats a draw on purpose: the same noise for two candidates or for an image and its mask, an
antithetic pair, a fixed key for evaluation, and one seed for both the weights and the data.

## Faulty

```python
import jax


def reset(key):
    start = jax.random.uniform(key, (2,))
    goal = jax.random.uniform(key, (2,))
    return goal - start


print(reset(jax.random.PRNGKey(0)))
```

## Fixed

```python
import jax


def reset(key):
    start_key, goal_key = jax.random.split(key)
    start = jax.random.uniform(start_key, (2,))
    goal = jax.random.uniform(goal_key, (2,))
    return goal - start


print(reset(jax.random.PRNGKey(0)))
```
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, takewhile

from shapelint.plugin import Finding, Label, Rule, Severity, Span
from shapelint.plugin.trace import Frame, Graph, Operation, Value, is_float, training_of
from shapelint_rules.silent.code.places import (
    elsewhere,
    one_per_line,
    same_invocation,
    user_frames,
)
from shapelint_rules.silent.randomness.fixed_keys import (
    drawn_each_turn,
    dropped_alike,
    dropped_alike_in_a_batch,
)
from shapelint_rules.silent.randomness.intent import (
    are_antithetic,
    are_one_view_twice,
    leaves_a_key_unused,
    pick_alike,
)
from shapelint_rules.silent.randomness.keys import Draw, Keys
from shapelint_rules.silent.randomness.meeting import becomes, meeting_of

RULE = Rule("key-reuse", Severity.WARNING, __doc__)

_TRIES = 3  # pairs of draws looked at for one pair of stacks
_HELP = "split the key with `jax.random.split`, and use each part once"


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    keys = Keys(graph)
    checks = (_drawn_twice, drawn_each_turn, dropped_alike, dropped_alike_in_a_batch)
    return one_per_line(finding for each in checks for finding in each(graph, keys))


def _drawn_twice(graph: Graph, keys: Keys) -> Iterator[Finding]:
    tries: Counter[object] = Counter()
    blamed: set[object] = set()
    for draws in keys.draws.values():
        if any(are_antithetic(a.operation, b.operation) for a, b in pairwise(draws[:_TRIES])):
            continue
        for first, second in pairwise(draws):
            stacks = first.operation.stack, second.operation.stack
            tries[stacks] += 1
            if tries[stacks] > _TRIES or not _is_fault(graph, first, second):
                continue
            earlier, later = _parting(first.operation, second.operation)
            if earlier.span is None or later.span is None:
                continue
            # One mistake: every draw that two lines share, and every line that one key feeds.
            causes: set[object] = {earlier.span, later.span, first.key}
            if earlier is later and earlier.caller is not None:
                causes.add(earlier.caller)  # the lines of a function that runs again
            if blamed.isdisjoint(causes):
                yield _finding(earlier.span, later.span, second.sampler)
            blamed |= causes


def _finding(earlier: Span, later: Span, sampler: Operation) -> Finding:
    drawn = (sampler.span, f"draws `{sampler.outputs[0].type}`")
    if earlier == later:
        message = "this line runs again with the same random key, and repeats its draws"
        return Finding(
            message, Label(later, "same key each time"), elsewhere(later, drawn), help=_HELP
        )
    return Finding(
        "this random key has been used already, so the two draws are not independent",
        Label(later, "the second use"),
        elsewhere(later, (earlier, "the first use"), drawn),
        help=_HELP,
    )


def _parting(first: Operation, second: Operation) -> tuple[Frame, Frame]:
    """The user's frames where the stacks part; for one stack, the innermost."""
    pairs = list(zip(user_frames(first.stack)[::-1], user_frames(second.stack)[::-1], strict=False))
    return next((pair for pair in pairs if pair[0] is not pair[1]), pairs[-1])


def _is_fault(graph: Graph, first: Draw, second: Draw) -> bool:
    one, other = first.operation, second.operation
    if one.span is None or other.span is None:
        return False
    is_same_line = first.sampler.span == second.sampler.span
    if pick_alike(first.sampler, second.sampler) and not one.functions:
        return False
    parted = _parting(one, other)
    if not _are_alternatives(one, other) and leaves_a_key_unused(graph, *parted):
        return True
    is_two_calls = is_same_line and parted[0] is not parted[1]
    if is_two_calls and are_one_view_twice(graph, [(parted[0], one), (parted[1], other)]):
        return True
    if one.functions or other.functions:
        # Only a step that is fed its own result: an evaluation may well keep its key.
        meeting = meeting_of(graph, one, other) if first.sampler is second.sampler else None
        return meeting is not None and meeting.operation is other
    is_same_draw = (one.name, one.outputs[0].type) == (other.name, other.outputs[0].type)
    if _are_alternatives(one, other) or _is_one_seed_for_all(first, other, is_same_draw):
        return False
    meeting = meeting_of(graph, one, other)
    if meeting is None or meeting.compares or meeting.chooses:
        return False
    weights = [becomes(graph, op, training_of(graph).weights) for op in (one, other)]
    if any(weights):
        return all(weights) and is_same_draw and _are_trained(graph, weights)
    if is_same_line or (is_same_draw and not is_float(one.outputs[0])):
        return meeting.is_direct or (one.stack is other.stack and meeting.is_next_step)
    return True


def _are_alternatives(one: Operation, other: Operation) -> bool:
    """Whether they are in two branches of a `cond`, of which one runs."""
    ours, theirs = _parting(one, other)
    if ours.caller is None or (same_invocation(ours, theirs) and ours.function != "<lambda>"):
        return False
    between = takewhile(lambda frame: frame.owner != "user", ours.caller.outward())
    return any(frame.owner == "jax" and frame.path.endswith("conditionals.py") for frame in between)


def _is_one_seed_for_all(draw: Draw, other: Operation, is_same_draw: bool) -> bool:
    """Whether the function that made the key spends it on dummy inputs, or on weights and data."""
    seeding = draw.key.root.producer
    if seeding is None or seeding.name != "random_seed" or not user_frames(seeding.stack):
        return False
    made, parted = user_frames(seeding.stack)[0], _parting(draw.operation, other)
    if made.function != "<module>" and not same_invocation(made, parted[0]):
        return False
    is_in_helper = any(
        f.span != op.span for f, op in zip(parted, (draw.operation, other), strict=True)
    )
    if is_in_helper:
        return draw.operation.span != other.span
    return draw.key.steps == () and not is_same_draw


def _are_trained(graph: Graph, weights: list[set[Value]]) -> bool:
    """A target network starts as a copy on purpose, and gets no gradient."""
    training = training_of(graph)
    return all(found & training.differentiated & training.has_gradient for found in weights)
