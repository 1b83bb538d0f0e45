"""Facts about a suspect. Each states one, and knows nothing of its weight."""

import re

from shapelint.plugin.trace import Effect, Link, Stop
from shapelint_rules.causes.labels import line_of
from shapelint_rules.causes.suspects import Kind, Suspect

_NO_RESHAPE = ("stack-mapped", "scan", "matmul", "dot", "dot_general")
_DATA = re.compile(r"(?<!jax\.)\b(rng|random)\b[\w.()]*\.\w+\(|\bload|\bread")
_NAME = re.compile(r"""[\w.]+(?<!\.T)(\[["']\w+["']\])?""")
_REBUILDS = re.compile(r"freeze|filter|partition|flatten|split|state|grad|map|dict|pop|replace")

# What the line does to an array


def sets_the_size(s: Suspect) -> bool:
    if s.side.excess or (s.side.is_misplaced and s.kind is Kind.NUMBER):
        return False
    return s.step.effect.is_sizing if s.step else s.kind is Kind.NUMBER


def sets_the_rank(s: Suspect) -> bool:
    """The array is made with too few axes, or with one of size 1 too many."""
    if not (s.step and s.side.excess and s.step.effect in (Effect.CREATED, Effect.LOADED)):
        return False
    is_own = s.kind is Kind.STEP or s.code.startswith(("(", "["))
    is_odd = s.side.excess < 0 and not re.search(r"\b(rng|random)\b", s.code)
    return is_own and (is_odd or has_a_stray_axis(s) or 1 in s.step.axis.value.shape)


def makes_data(s: Suspect) -> bool:
    """The program has to fit its data, and not the data the program."""
    if not s.step or s.step.effect is not Effect.CREATED or s.side.init:
        return False
    is_computed = s.clue is not None and (s.clue.is_formula or s.clue.term)
    return bool(_DATA.search(s.trail.crash.graph.text(s.step.span))) and not is_computed


def leaves_the_size_implicit(s: Suspect) -> bool:
    """The user's call works the size out, and none of its numbers is that size."""
    if not (s.stop and s.step and s.kind is Kind.STEP) or s.step.is_in_library or s.side.excess:
        return False
    is_sized = s.step.effect in (Effect.CREATED, Effect.RESIZED)
    return is_sized and s.code.endswith(")") and all(clue.term for clue in s.stop.clues)


def declares_the_input_size(s: Suspect) -> bool:
    """A layer is built for an input of another size than it gets."""
    is_weight = s.side.value is not None and s.side.value.parameter is not None
    return is_weight and s.step is not None and s.step.effect is Effect.PARAMETER


def combines_axes(s: Suspect) -> bool:
    """A flatten or a join has its size from its parts."""
    return s.step is not None and s.step.effect in (Effect.JOINED, Effect.MERGED)


def spoils_the_size(s: Suspect) -> bool:
    """The axis had the size that is wanted, until the user's own line changed it."""
    if not (s.step and s.stop) or s.step.is_in_library or s.step.effect is Effect.MERGED:
        return False
    return any(part.size == s.stop.wanted for part in s.step.parts)


def is_a_regular_stride(s: Suspect) -> bool:
    """A library's layer divides or multiplies the size evenly, as it is meant to."""
    if not s.step or s.step.effect is not Effect.RESIZED or not s.step.is_in_library:
        return False
    smaller, larger = sorted((s.step.axis.size, s.step.parts[0].size))
    return not larger % max(smaller, 1)


def spoils_the_rank_or_dtype(s: Suspect) -> bool:
    if (step := s.step) is None or s.kind is not Kind.STEP:
        return False
    if step.effect is Effect.CAST or (s.side.excess > 0 and s.side.axes):
        return step.effect in (Effect.CAST, Effect.ADDED)
    if step.before is None or step.before.parameter:
        return False
    is_reshaped = step.operation is None or step.operation.name not in _NO_RESHAPE
    return is_reshaped and (step.axis.value.rank - step.before.rank) * s.side.excess > 0


def drops_the_wanted_axis(s: Suspect) -> bool:
    if not (s.step and s.step.before and s.stop and s.step.effect is Effect.DROPPED):
        return False
    return s.stop.wanted in set(s.step.before.shape) - {1, *s.stop.value.shape}


def moves_it_to_be_dropped(s: Suspect) -> bool:
    """The user's own transpose puts the wanted axis where a later line drops it."""
    if not (s.step and s.stop and s.step.effect is Effect.MOVED) or s.step.is_in_library:
        return False
    later = (step.effect for step in s.trail.steps[: s.trail.steps.index(s.step)])
    return Effect.DROPPED in later and s.stop.wanted in set(s.stop.value.shape) - {1}


def moves_what_has_worked(s: Suspect) -> bool:
    """The user's own transpose rearranges what an earlier call took, straight from its line."""
    step, change = s.step, s.trail.change
    if not (step and step.before and change and step.effect is Effect.MOVED) or step.is_in_library:
        return False
    made = step.before.producer
    is_same_line = made and made.span and line_of(made.span) in s.trail.working_lines
    return bool(is_same_line) and step.before.shape == change.before.shape


def lacks_a_step(s: Suspect) -> bool:
    return s.omission is not None


def lacks_a_transpose(s: Suspect) -> bool:
    """The array has the wanted size on another axis, so its layout is at fault."""
    return s.side.is_misplaced and s.omission is not None


def is_the_last_chance(s: Suspect) -> bool:
    lacks_one = s.kind is Kind.RETURN and s.side.excess >= 0 and s.omission is not None
    return lacks_one and s.label.span == s.trail.last_chance


def only_renames(s: Suspect) -> bool:
    """A line that does nothing to the array is where something was meant to be done."""
    return s.kind is Kind.STORE and bool(_NAME.fullmatch(s.code))


def has_not_followed(s: Suspect) -> bool:
    """The other side had this very axis, and was resized. This one is handed on as it was."""
    if s.kind not in (Kind.RETURN, Kind.STORE) or not s.stop or s.stop.changes:
        return False
    own = {(stop.value, stop.position) for stop in s.trail.stops if not stop.changes}
    has_parted = any(own & other.axes for other in s.trail.others)
    return has_parted and not s.side.excess and not is_on_both_sides(s)


def is_init_or_apply(s: Suspect) -> bool:
    return s.call is not None and s.call.kind in ("init", "apply") and not s.omission


def looks_like_a_slip(s: Suspect) -> bool:
    """It has a sign of one, or a flatten here would give exactly the size that is wanted."""
    return s.is_slip or (s.omission is not None and s.omission.name == "a flatten")


# What it does to a number or an object


def could_read_another_number(s: Suspect) -> bool:
    return s.clue is not None and bool(s.instead)


def is_a_formula(s: Suspect) -> bool:
    return s.clue is not None and s.clue.is_formula


def serves_many(s: Suspect) -> bool:
    return s.clue is not None and not s.clue.chosen


def only_relays_a_number(s: Suspect) -> bool:
    """The line uses a number that another line chose for it."""
    own = s.clue or next(iter(s.stop.clues if s.stop and s.step else ()), None)
    return own is not None and not own.term and own.is_relayed and not (s.instead or s.side.excess)


def writes_the_object_out(s: Suspect) -> bool:
    if s.origin is None or s.origin.keys or s.origin.held in ("int", "float", "str"):
        return False
    return s.origin.is_display or s.origin.link in (Link.ITEM, Link.NOT_RETURNED)


def makes_the_object(s: Suspect) -> bool:
    """Nothing of its class lies behind it, or it is a tree that a library's call rebuilds."""
    if s.origin is None:
        return False
    behind = [source.link for source in s.origin.sources(s.side.held)]
    is_first = s.side.held and not (behind or s.origin.keys)
    return bool(is_first or (_REBUILDS.search(s.origin.callee) and Link.RETURNED not in behind))


def only_passes_the_object(s: Suspect) -> bool:
    return s.origin is not None and s.origin.link in (Link.PART, Link.PASSED)


# Where it lies


def changes_between(s: Suspect) -> int:
    return min(s.stop.changes, 3) if s.stop else 0


def is_on_both_sides(s: Suspect) -> bool:
    """What it does to one side, it does to the other."""
    if s.stop and any((s.stop.value, s.stop.position) in other.axes for other in s.trail.others):
        return not s.side.excess and s.kind is not Kind.VARIABLE
    if origin := s.origin or (s.clue and s.clue.holder):
        return any(origin.place in other.places for other in s.trail.others)
    return any(_is_alike(s, stop) for other in s.trail.others for stop in other.stops)


def _is_alike(s: Suspect, other: Stop) -> bool:
    if not (s.stop and s.step and s.step.operation and other.step and other.step.operation):
        return False
    if s.step.span == other.step.span:  # a layer in a loop may round one size and not the other
        return not s.step.is_in_library or s.step.change == other.step.change
    is_fixed = s.step.effect is Effect.RESIZED and not (s.stop.clues or s.step.is_in_library)
    return is_fixed and s.step.operation.name == other.step.operation.name  # such as an FFT


def has_changed(s: Suspect) -> bool:
    """This side differs from a call that worked, and no other does."""
    change, others = s.trail.change, s.trail.others
    if change is None or (change.at_init and any(other.side.init for other in others)):
        return False
    return bool(s.side.excess) or not any(t.change and not t.side.excess for t in others)


def has_worked(s: Suspect) -> bool:
    """The array of the call that worked came through this line too."""
    return line_of(s.label.span) in s.trail.working_lines and not (s.clue or s.call)


def was_applied(s: Suspect) -> int:
    """For the example of an `init`: 1 if what it made has been applied before, else -1."""
    applied = (c.name for c in s.trail.crash.earlier_calls if c.kind == "apply" and not c.error)
    return 0 if s.side.init is None else 1 if s.side.init.name in applied else -1


def is_of_rank_beside_a_size(s: Suspect) -> bool:
    """An argument's rank has changed, which explains more than a size does."""
    return bool(s.side.excess) and any(not other.side.excess for other in s.trail.others)


def has_a_stray_axis(s: Suspect) -> bool:
    shape = s.side.value.shape if s.side.value else ()
    return s.side.excess > 0 and all(shape[axis] == 1 for axis in s.side.axes or [0])
