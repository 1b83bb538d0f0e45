"""Orders the suspects of a crash."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from shapelint.plugin import Lead
from shapelint_rules.causes import features as f
from shapelint_rules.causes.labels import line_of
from shapelint_rules.causes.repairs import repair
from shapelint_rules.causes.suspects import Kind, Suspect, suspects_of
from shapelint_rules.causes.trails import Trail

_MAX_LINES = 8
_CLOSE = 1.5  # an edit is tried on the lines that are no further behind the first
_FAR = 6  # a line further behind than this is not shown
# Set by hand. A line that chooses a size is a likelier fault than one that passes a size on.
WEIGHTS: dict[Kind | Callable[[Suspect], int], float] = {
    Kind.LAYER: 0.5,
    Kind.RETURN: 0.5,
    Kind.CALL: 1,
    Kind.VARIABLE: 5,
    Kind.CALLEE: 1.5,
    f.sets_the_size: 4,
    f.sets_the_rank: 3,
    f.makes_data: -2,
    f.leaves_the_size_implicit: 1,
    f.declares_the_input_size: 2,
    f.combines_axes: -1,
    f.spoils_the_size: 2,
    f.is_a_regular_stride: -2,
    f.spoils_the_rank_or_dtype: 5,
    f.drops_the_wanted_axis: 8,
    f.moves_it_to_be_dropped: 8.5,
    f.moves_what_has_worked: 5,
    f.lacks_a_step: 1.5,
    f.lacks_a_transpose: 3,
    f.is_the_last_chance: 2.5,
    f.only_renames: 3,
    f.has_not_followed: 3.5,
    f.is_init_or_apply: 2.25,
    f.looks_like_a_slip: 6,
    f.could_read_another_number: 1,
    f.is_a_formula: 1,
    f.serves_many: -1.5,
    f.only_relays_a_number: -1,
    f.writes_the_object_out: 2,
    f.makes_the_object: 3,
    f.only_passes_the_object: -1,
    f.changes_between: -0.5,
    f.is_on_both_sides: -3,
    f.has_changed: 1,
    f.has_worked: -2,
    f.was_applied: -2,
    f.is_of_rank_beside_a_size: 3,
    f.has_a_stray_axis: 3,
}


def score(suspect: Suspect) -> float:
    facts = (weight * fact(suspect) for fact, weight in WEIGHTS.items() if callable(fact))
    return WEIGHTS.get(suspect.kind, 0) + sum(facts)


def ranked(trails: Sequence[Trail]) -> list[Suspect]:
    """The likeliest first, and among equals the one nearest to the crash."""
    return sorted((s for trail in trails for s in suspects_of(trail)), key=score, reverse=True)


def leads_of(trails: Sequence[Trail]) -> dict[Suspect, Lead]:
    """The best suspect of each of the likeliest lines. Those close to the first carry an edit."""
    lines: dict[tuple[str, int], list[Suspect]] = defaultdict(list)
    for suspect in ranked(trails):
        lines[line_of(suspect.label.span)].append(suspect)
    best = [own[0] for own in lines.values()]
    # One side does not take all the labels, and a flag is shown next to what it disagrees with.
    for rival in [suspect for suspect in best if suspect.trail is not best[0].trail][:1]:
        best.insert(min(best.index(rival), 1 if rival.flag else 2), best.pop(best.index(rival)))
    leads: dict[Suspect, Lead] = {}
    for suspect in best[:_MAX_LINES]:
        gap = score(best[0]) - score(suspect)
        repairs = map(repair, lines[line_of(suspect.label.span)] if gap <= _CLOSE else ())
        if gap <= _FAR or len(leads) < 2:
            leads[suspect] = Lead(suspect.label, next(filter(None, repairs), None))
    return leads
