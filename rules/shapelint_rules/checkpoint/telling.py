"""Turns a misfit into a finding, for the rule whose kind it is."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from msgspec import to_builtins

from shapelint.plugin import Finding, Label, Rule, Span, Tier
from shapelint.plugin.checkpoint import (
    Difference,
    Kind,
    Load,
    load_source_of,
    loads_of,
    segments,
    show_path,
)
from shapelint.plugin.trace import Crash, Graph, names_of
from shapelint_rules.checkpoint.accepted import accepted_misfits
from shapelint_rules.checkpoint.crashes import misfit_behind
from shapelint_rules.checkpoint.declared import declared_misfit
from shapelint_rules.checkpoint.layers import (
    condition_labels,
    construction,
    layer_label,
    size_labels,
)
from shapelint_rules.checkpoint.misfit import Misfit, ends_with
from shapelint_rules.checkpoint.naming import name_fix

_MAX_NOTES = 3  # further differences
_EXISTS = re.compile(r"exists|is_?file|is_?dir|latest_|all_steps|glob|listdir")
_RESUMES = re.compile(r"(load|restore)_or_|maybe_(load|restore)|^restore_checkpoint$")
_CONVERT = "convert the checkpoint with `shapelint trace --convert-to`"
# The file has the model's weights, laid out in another way.
_MENDED_ON_LOADING = (Kind.DEVICE_AXIS, Kind.TRANSPOSED, Kind.SIZE_ONE_AXES)
_HELP = {
    Kind.WRAPPED: "add or remove that level after loading",
    Kind.RENAMED: f"give the layers their stored names with `name=`, or {_CONVERT}",
    Kind.STACKED: f"build the layers as they were stored, or {_CONVERT}",
    Kind.DEVICE_AXIS: "unreplicate before saving, or take `leaf[0]` of each array after loading",
    Kind.RESIZED: "build the model with the stored size, or load the checkpoint made for this one",
    Kind.TRANSPOSED: f"transpose the kernels after loading, or {_CONVERT}",
    Kind.SIZE_ONE_AXES: "reshape these arrays after loading, which loses nothing",
    Kind.RESHAPED: "load a checkpoint of this model, or convert these arrays",
    Kind.MISSING_COLLECTION: "save and load every collection, not only `params`",
    Kind.MISSING: "take what is missing from a fresh `init`, or load a checkpoint of this model",
    Kind.OPTIMIZER: "build the optimizer as it was when saving, or restore only the parameters",
    Kind.EXTRA: "build the model as it was when saving, or leave these arrays out",
}


def report(rule: Rule, kinds: Collection[Kind]) -> None:
    """Make `rule` tell of every misfit whose first difference is of one of these kinds."""

    @rule.on_crash(Tier.SETUP)
    def explain(graph: Graph, crash: Crash) -> Finding | None:
        misfit = misfit_behind(graph, crash)
        return tell(graph, misfit) if misfit and misfit.kind in kinds else None

    @rule.on_trace
    def check(graph: Graph) -> Iterator[Finding]:
        return (tell(graph, misfit) for misfit in _uncrashed(graph) if misfit.kind in kinds)


def blamed_files(graph: Graph) -> set[str]:
    """A file gets one finding, and a crash comes first."""
    return _crashed_files(graph) | {misfit.file for misfit in _uncrashed(graph)}


def _crashed_files(graph: Graph) -> set[str]:
    misfits = (misfit_behind(graph, crash) for crash in graph.crashes)
    return {misfit.file for misfit in misfits if misfit}


@lru_cache(maxsize=1)
def _uncrashed(graph: Graph) -> list[Misfit]:
    crashed = _crashed_files(graph)
    misfits = (declared_misfit(graph), *accepted_misfits(graph))
    return [misfit for misfit in misfits if misfit and misfit.file not in crashed]


def tell(graph: Graph, misfit: Misfit) -> Finding:
    first, load = misfit.differences[0], misfit.load
    in_code = _code_labels(graph, misfit)
    loaded = load_labels(graph, load) if load else []
    resumed = load is not None and _resumed_unasked(graph, load)
    # The first label is where the help says to act.
    ahead = 0 if resumed or first.kind in _MENDED_ON_LOADING else 1
    labels = [*in_code[:ahead], *loaded, *in_code[ahead:]]
    if misfit.converted is not None:
        labels.insert(0, Label(misfit.converted, "the stored array gets this shape here"))
    if misfit.place is not None:
        labels.insert(0, Label(misfit.place, misfit.remark))
    primary, *causes = one_for_each_line(labels) or [Label(_anywhere(graph, misfit))]
    dropped = _dropped(misfit)
    fix = name_fix(graph, misfit)
    notes = [first.reason]
    if first.ambiguous:
        notes.append("the match is ambiguous: other layers have the same shapes")
    notes += [f"also: {other.summary}" for other in misfit.differences[1 : 1 + _MAX_NOTES]]
    advice = _HELP[first.kind]
    if resumed:
        notes.append(f"the run resumed from `{misfit.file}` only because it was there")
        advice += "; to start afresh, use another log directory"
    return Finding(
        dropped or _message(misfit, first),
        primary,
        tuple(causes),
        tuple(filter(None, notes)),
        "keep these arrays when loading" if dropped else advice,
        flow=tuple(one_for_each_line([*loaded[::-1], *in_code, primary])),
        fix=fix,
        data={"checkpoint": misfit.file, "differences": to_builtins(misfit.differences)},
    )


def load_labels(graph: Graph, load: Load) -> list[Label]:
    """The line that loaded a file, and where its path came from."""
    origin = load_source_of(graph).path_origin(load.file, load.opened, load.stack)
    here = Label(load.span, f"`{load.name}` is loaded here") if load.span else None
    return [label for label in (here, origin) if label]


def one_for_each_line(labels: Iterable[Label]) -> list[Label]:
    lines: dict[tuple[str, int], Label] = {}
    for label in labels:
        lines.setdefault((label.span.path, label.span.line), label)
    return list(lines.values())


def _message(misfit: Misfit, first: Difference) -> str:
    rename = first.renames[0] if first.kind is Kind.RENAMED else None
    if rename is None or rename.stored_name == rename.expected_name:
        return first.summary
    parent = show_path(rename.expected[:-1])
    return (
        f"the checkpoint `{misfit.file}` has `{rename.stored_name}` where the code now makes "
        f"`{rename.expected_name}`" + f", under `{parent}`" * bool(parent)
    )


def _dropped(misfit: Misfit) -> str:
    """The message for arrays that the file has, but that did not get as far as the model."""
    first, load = misfit.differences[0], misfit.load
    if load is None or first.kind not in (Kind.MISSING, Kind.MISSING_COLLECTION):
        return ""
    key = next(iter(misfit.keys), None)
    if key is None or not any(ends_with(stored, key[1:] or key) for stored in load.tree):
        return ""
    lost = key[:1] if first.kind is Kind.MISSING_COLLECTION else key
    return f"`{misfit.file}` holds `{show_path(lost)}`, but the model is not given it"


def _code_labels(graph: Graph, misfit: Misfit) -> list[Label]:
    first = misfit.differences[0]
    if first.kind is Kind.OPTIMIZER:
        built = [stack.span for stack in loads_of(graph).optimizers if stack.span]
        labels = [Label(span, "the optimizer is built here") for span in built[-1:]]
        return [*labels, *(each for span in built[-1:] for each in condition_labels(graph, span))]
    if first.kind is Kind.WRAPPED:
        after = misfit.load.position if misfit.load else 0
        calls = [c for c in graph.calls if c.kind == "apply" and c.error and c.position > after]
        return [Label(c.span, "the model is given the tree here") for c in calls[:1] if c.span]
    if first.kind is Kind.RESIZED:
        return size_labels(graph, misfit)
    if labels := _name_labels(graph, misfit, first):
        return labels
    labels = next((layer_label(graph, misfit, key) for key in misfit.keys), [])
    tests = [each for label in labels for each in condition_labels(graph, label.span)]
    return [*labels, *_target_label(graph, misfit), *tests, *_model_label(graph, misfit)]


def _target_label(graph: Graph, misfit: Misfit) -> list[Label]:
    """What a restore is asked to fill decides what the file must hold."""
    restored_here = any(restore.span == misfit.place for restore in loads_of(graph).restores)
    if misfit.place is None or not restored_here:
        return []
    return names_of(graph).definitions(misfit.place)[:1]


def _model_label(graph: Graph, misfit: Misfit) -> list[Label]:
    """Its arguments decide which layers there are."""
    expected = set(misfit.expected.values())
    inits = (call for call in reversed(graph.calls) if call.kind == "init")
    span = next((c.made_at for c in inits if not expected.isdisjoint(c.outputs.values())), None)
    return [Label(span, "the model is built here")] if span else []


def _name_labels(graph: Graph, misfit: Misfit, first: Difference) -> list[Label]:
    shown_at = segments(misfit.key or ("",))
    renames = sorted(first.renames, key=lambda r: shown_at[: len(r.expected)] != r.expected)
    named = [(r.expected, f"named `{r.expected_name}`, not `{r.stored_name}`") for r in renames[:1]]
    if named and first.missing:
        new = segments(first.missing[0])[: len(named[0][0])]
        named.insert(0, (new, f"this new layer takes the name `{new[-1]}`"))
    labels = []
    for scope, text in named:
        made = construction(graph, misfit, scope)
        if made is not None and made.stack.span is not None:
            labels.append(Label(made.stack.span, text))
            lifted = names_of(graph).callee_definition(made.stack.span)
            labels += [Label(lifted, "its class is chosen here")] if lifted else []
            labels += condition_labels(graph, made.stack.span)
    return labels


def _resumed_unasked(graph: Graph, load: Load) -> bool:
    if load.stack is None or load.saved_before:
        return False
    names = {frame.function for frame in load.stack.outward() if _RESUMES.search(frame.function)}
    if names - {"restore_checkpoint"} or (names and load.saved_after):
        return True
    tests = (names_of(graph).condition_around(span) for span in load.stack.user_spans)
    texts = (graph.text(test) for test in tests if test)
    return any(_EXISTS.search(text) and not re.search(r"\band\b", text) for text in texts)


def _anywhere(graph: Graph, misfit: Misfit) -> Span:
    """For a model entry whose layers are all a library's."""
    spans = (parameter.span for parameter in graph.parameters)
    stored = graph.checkpoint.path if graph.checkpoint else Path(misfit.file).absolute()
    file = next(iter(graph.record.user_files), str(stored))
    return next(filter(None, spans), Span(file, 1, 1, 1, 1))
