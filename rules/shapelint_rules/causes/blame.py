"""Makes the finding for a crash, from the sides that its rule states."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from pathlib import PurePath

from shapelint.plugin import MAX_CAUSES, Finding, Label, Lead, Span
from shapelint.plugin.trace import Crash, Story, names_of
from shapelint_rules.causes.labels import contains, line_of
from shapelint_rules.causes.ranking import leads_of
from shapelint_rules.causes.sides import Side
from shapelint_rules.causes.trails import trails_of

_FRAMEWORKS = ("flax", "haiku", "equinox", "ninjax", "einops")


def blame(
    crash: Crash,
    message: str,
    sides: Sequence[Side] = (),
    *,
    first: Iterable[Label | Lead] = (),  # what the rule knows for a fact to be involved
    second: Iterable[Label] = (),  # the same, if it is less often what has to change
    last: Iterable[Label] = (),
    span: Span | None = None,
    here: str = "",
    notes: Iterable[str] = (),
    help: str = "",
) -> Finding:
    """The finding for a crash in which one of `sides` is wrong."""
    primary = Label(span, here) if span else _primary(crash, sides, here)
    ranked, failing = leads_of(trails_of(crash, sides)), line_of(primary.span)
    likeliest = [suspect for suspect in ranked if line_of(suspect.label.span) != failing][:2]
    if likeliest and (change := likeliest[0].trail.change) and (was := change.label):
        if likeliest[0].side.excess:
            second = [*second, was]
        else:
            place = f"{PurePath(was.span.path).name}:{was.span.line}"
            notes = [*notes, f"{was.text} ({place}), and is `{change.now.type}` now"]
    flags = {suspect.trail: suspect.flag for suspect in likeliest if suspect.flag}
    if len(flags) == 2:
        help = "{} and {} lead to different sizes: make them match".format(*flags.values())
    leads = list(ranked.values())
    top = leads.index(ranked[likeliest[0]]) + 1 if likeliest else 0
    defined = names_of(crash.graph).definitions(crash.here, crash.stack)
    lines: dict[tuple[str, int], Lead] = {}
    for cause in (*first, *leads[:top], *second, *leads[top:], *last, *defined[:1]):
        lead = cause if isinstance(cause, Lead) else Lead(cause)
        lines.setdefault(line_of(lead.label.span), lead)
    labels = [lead.label for line, lead in lines.items() if line != failing][:MAX_CAUSES]
    stories = (Story(side.value, side.axes[0]) for side in sides if side.value and side.axes)
    paths = [[label for label in story.flow if label.span != primary.span] for story in stories]
    paths = [*filter(None, paths)] or [[label] for label in labels]
    return Finding(
        message,
        primary,
        tuple(labels),
        (*notes, *_library_note(crash)),
        help,
        (*chain(*paths), primary),
        side_starts=tuple(accumulate(map(len, paths[:-1]))),
        leads=tuple(lead for lead in lines.values() if lead.repair),
    )


def _primary(crash: Crash, sides: Sequence[Side], text: str) -> Label:
    """The failing expression, or the operand that alone is odd."""
    odd = [side.value for side in sides if side.value]
    axes = (f"axis {s.axes[0]} of `{s.value.type}`" for s in sides if s.value and s.axes)
    text = text or " against ".join(axes)
    if extra := next((side for side in sides if side.excess > 0 and side.axes), None):
        text, odd = f"axis {extra.axes[0]} is extra", [extra.value] if extra.value else []
    spans = (site.span for site in crash.graph.sites_of(odd[0])) if len(odd) == 1 else ()
    return Label(next((span for span in spans if contains(crash.here, span)), crash.here), text)


def _library_note(crash: Crash) -> list[str]:
    """The user's line may be far from the fault when a whole agent lives in a package."""
    caller = crash.caller
    if caller is None or caller.owner == "user" or caller.package in _FRAMEWORKS:
        return []
    place = f"{caller.package}/{PurePath(caller.path).name}:{caller.position[0]}"
    return [f"it fails in `{caller.function}` ({place})"]
