"""Axes that are merged in one order, and then met or split in another."""

import re
from collections.abc import Iterator

from shapelint.plugin import Finding, Label
from shapelint.plugin.trace import (
    Dimension,
    Graph,
    Operation,
    layouts_of,
    reshape_groups,
    show_shape,
    training_of,
)
from shapelint_rules.silent.code.places import elsewhere, written_by_user

_FLATTENING = re.compile("_?(reshape|flatten|ravel)")


def merged_otherwise(graph: Graph, explained: set[Dimension]) -> Iterator[Finding]:
    """`explained` are the axes of scrambles that are reported for themselves."""
    reshapes = [op for op in graph.operations if op.name == "reshape" and _is_spelt_out(op)]
    merges: dict[Dimension, Operation] = {}
    for op in reshapes:
        if op.inputs[0] in training_of(graph).weights_only:
            continue  # weights learn to fit any order
        layouts = layouts_of(graph)
        before, after = layouts[op.inputs[0]], layouts[op.outputs[0]]
        for olds, news in reshape_groups(op.inputs[0].shape, op.outputs[0].shape):
            whole, parts = before[olds[0]], [after[axis] for axis in news]
            if len(olds) > 1 and len(news) == 1 and parts[0] and _is_whole(parts[0], explained):
                merges[parts[0]] = op
            elif len(olds) == 1 and whole in merges and op.span and whole.root not in explained:
                roots = [factor.root for factor in whole.factors]
                if len(set(roots)) == 2 and [d and d.root for d in parts] == roots[::-1]:
                    yield _split_otherwise(op, merges[whole], whole)
    learned = training_of(graph).learned
    told = set()
    for merged in sorted(merges, key=lambda d: merges[d].outputs[0] not in learned):
        op, rival = merges[merged], merged.rival
        if rival in merges and op.span and merged.root not in told:
            told.add(merged.root)
            yield Finding(
                f"this flattens `{_order(merged)}`, but meets an array that was flattened from "
                f"`{_order(rival)}`",
                Label(
                    op.span, f"`{op.inputs[0].type}` becomes `{show_shape(op.outputs[0].shape)}`"
                ),
                elsewhere(op.span, (merges[rival].span, f"flattens `{_order(rival)}`")),
                help="transpose one of the two first, so that their rows are in the same order",
            )


def _is_spelt_out(reshape: Operation) -> bool:
    """Whether the user's line chose the order, itself or in a pattern for einops."""
    if reshape.kind != "jax" or reshape.stack is None or reshape.params.get("dimensions"):
        return False
    called = reshape.stack.beneath_user
    is_direct = any(_FLATTENING.fullmatch(frame.function) for frame in called[:2])
    return (is_direct and written_by_user(reshape)) or any(f.package == "einops" for f in called)


def _is_whole(merged: Dimension, explained: set[Dimension]) -> bool:
    """Whether it merges axes in their own right, and does not just undo or shuffle a split."""
    roots = {factor.root for factor in merged.factors}
    return bool(roots) and not merged.rejoins and roots.isdisjoint(explained)


def _split_otherwise(split: Operation, merge: Operation, whole: Dimension) -> Finding:
    assert split.span is not None
    return Finding(
        f"this splits an axis of {whole.size} in the opposite order to that in which it was merged",
        Label(split.span, f"reads it as `{show_shape(f.size for f in whole.factors[::-1])}`"),
        elsewhere(split.span, (merge.span, f"merges `{_order(whole)}`")),
        help="split it in the order of the merge, and then transpose",
    )


def _order(merged: Dimension) -> str:
    return show_shape(factor.size for factor in merged.factors)
