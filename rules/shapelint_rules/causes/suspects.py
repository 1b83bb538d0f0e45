"""Lists every line of a side's slice as a suspect."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from shapelint.plugin import Label
from shapelint.plugin.trace import Call, Clue, Effect, Link, Origin, Step, Stop, names_of
from shapelint_rules.causes.calls import call_site, failing_calls, is_swapped
from shapelint_rules.causes.labels import at, line_of, set_up
from shapelint_rules.causes.omissions import Omission, missing_vmap, omission
from shapelint_rules.causes.sides import Side
from shapelint_rules.causes.trails import Trail

_MAX_READS = 40


class Kind(Enum):
    STEP = auto()  # an expression that made an array on the way
    NUMBER = auto()  # a line that gave such an expression a number
    LAYER = auto()  # the making of a layer that resizes the array
    RETURN = auto()
    STORE = auto()  # the array gets a name, or is put away
    CALL = auto()  # the array is passed to a call that fails, or to `init`
    VARIABLE = auto()  # the array is read where another one would fit
    TRANSFORM = auto()  # a `vmap` or a `scan` that took an axis away, or added one
    OBJECT = auto()  # an expression that held the object on the way, its class, or the last caller
    CALLEE = auto()  # the making of the function that is given the object


@dataclass(eq=False)
class Suspect:
    kind: Kind
    label: Label
    trail: Trail
    stop: Stop | None = None
    step: Step | None = None  # what the line does to the array, or sets up
    clue: Clue | None = None
    origin: Origin | None = None
    call: Call | None = None
    omission: Omission | None = None
    instead: str = ""  # the variable that would fit
    is_slip: bool = False  # it has a sign of one, such as a variable that is never read

    @property
    def side(self) -> Side:
        return self.trail.side

    @property
    def flag(self) -> str:
        return self.clue.holder.subject if self.clue and self.clue.holder.link is Link.FLAG else ""

    @property
    def code(self) -> str:
        return self.trail.crash.graph.text(self.label.span)


def suspects_of(trail: Trail) -> Iterator[Suspect]:
    """Nearest first."""
    yield from _numbers(trail, None, trail.clues)
    for index, stop in enumerate(trail.stops):
        yield from _made(trail, stop, stop.step) if stop.step else ()
        if stop.value.parameter is None:
            yield from _handed_on(trail, stop)
            yield from _passed(trail, stop)
        yield from _mistaken(trail, stop) if index < _MAX_READS else ()
    yield from () if trail.side.value else _objects(trail)


def _objects(trail: Trail) -> Iterator[Suspect]:
    for origin in trail.origins:
        held = origin.held.replace("NoneType", "None")
        is_plain = origin.keys or origin.link is Link.NOT_RETURNED or held == "?" or origin.arrays
        label = Label(origin.span, origin.label.text + ("" if is_plain else f": `{held}`"))
        if trail.side.held or origin.link in (Link.STORED, Link.ITEM) or not origin.arrays:
            yield Suspect(Kind.OBJECT, label, trail, origin=origin)
    for label in at(names_of(trail.crash.graph).class_named(trail.side.held), "this is its class"):
        yield Suspect(Kind.OBJECT, label, trail, is_slip="hashable static" in trail.crash.message)
    yield from (Suspect(Kind.CALLEE, label, trail) for label in set_up(trail.crash))
    for caller in trail.crash.callers[:1]:
        yield Suspect(Kind.OBJECT, Label(caller, "called from here"), trail)


def _made(trail: Trail, stop: Stop, step: Step) -> Iterator[Suspect]:
    names, operation = names_of(trail.crash.graph), step.operation
    label, missing = step.label, omission(trail.side, stop)
    if missing and step.effect is Effect.KEPT:
        label = Label(step.span, missing.text)
    if trail.side.excess > 0 and step.effect is Effect.ADDED:
        label = Label(step.span, f"the extra axis starts here: {step.change}")
    yield Suspect(Kind.STEP, label, trail, stop, step, omission=missing)
    yield from _numbers(trail, stop, stop.clues)
    behind = []
    if step.effect is Effect.LOADED and step.stack:
        behind = [Label(span, "the load is asked for here") for span in step.stack.user_spans[1:2]]
    if step.effect is Effect.CREATED and not stop.clues:  # of a list, which grew elsewhere
        behind = names.definitions(step.span, step.stack)[:1]
    yield from (Suspect(Kind.STEP, label, trail, stop, step) for label in behind)
    if step.effect is Effect.RESIZED and step.is_in_library:
        call = operation.call if operation else None
        made = call.made_at if call and call.span == step.span else None
        text = f"this layer turns {step.parts[0].size} into {step.axis.size}"
        for label in at(made or names.callee_definition(step.span), text):
            yield Suspect(Kind.LAYER, label, trail, stop, step)
    if operation is not None and operation.name == "stack-mapped":
        for label in at(names.callee_definition(step.span), "the axes are mapped here"):
            yield Suspect(Kind.TRANSFORM, label, trail, stop, is_slip=trail.side.is_misplaced)


def _numbers(trail: Trail, stop: Stop | None, clues: Sequence[Clue]) -> Iterator[Suspect]:
    names, step = names_of(trail.crash.graph), stop.step if stop else None
    for clue in sorted(clues, key=lambda clue: not clue.term)[::-1]:  # where it is set comes first
        for label in at(clue.left_out_at, f"{clue.holder.subject} is left to its default here"):
            yield Suspect(Kind.NUMBER, label, trail, stop, step, is_slip=not trail.side.excess)
        instead = names.name_holding(clue.holder, clue.wanted) if clue.wanted else ""
        label = clue.label
        if step and line_of(step.span) == line_of(label.span):
            label = step.label
        yield Suspect(Kind.NUMBER, label, trail, stop, step, clue, instead=instead)


def _handed_on(trail: Trail, stop: Stop) -> Iterator[Suspect]:
    graph, missing = trail.crash.graph, omission(trail.side, stop)
    for site in graph.sites_like(stop.value):
        if (use := names_of(graph).use_of(site.span)) is not Link.PART:
            kind, verb = (Kind.RETURN, "returned") if use is Link.RETURNED else (Kind.STORE, "kept")
            text = missing.text if missing else f"`{stop.value.type}` is {verb} here"
            yield Suspect(kind, Label(site.span, text), trail, stop, omission=missing)


def _passed(trail: Trail, stop: Stop) -> Iterator[Suspect]:
    """The calls that were given the array, and the transform that took an axis from it for one."""
    value, side = stop.value, trail.side
    link = value.producer.inputs if value.producer and value.producer.kind == "link" else []
    outer = next((each for each in (*value.passed, *link) if each.rank > value.rank), None)
    for call in [side.init] if side.init else failing_calls(trail.crash):
        name = next((path[0] for path, given in call.inputs.items() if given is value), None)
        if name is None or (span := call_site(call)) is None:
            continue
        missing = missing_vmap(side, stop)
        text = missing.text if missing else f"`{name}` gets `{value.type}` here"
        is_slip = missing is not None and call.framework == "equinox"
        if is_swapped(trail.crash, call, name):
            text, is_slip = f"{text}, from a variable named after another parameter", True
        label = Label(span, text)
        yield Suspect(Kind.CALL, label, trail, stop, call=call, omission=missing, is_slip=is_slip)
        if outer is not None:
            made = names_of(trail.crash.graph).callee_definition(span) or span
            label = Label(made, f"this maps over an axis of `{outer.type}`, leaving `{value.type}`")
            is_wanted = stop.wanted in set(outer.shape) - set(value.shape)
            yield Suspect(Kind.TRANSFORM, label, trail, stop, is_slip=is_wanted)
            outer = None


def _mistaken(trail: Trail, stop: Stop) -> Iterator[Suspect]:
    graph, value = trail.crash.graph, stop.value
    if stop.position is None or stop.wanted is None:
        return
    wanted = (*value.shape[: stop.position], stop.wanted, *value.shape[stop.position + 1 :])
    opposite = {other.side.value for other in trail.others}  # or `a - b` would become `a - a`
    reads = (site.span for site in graph.sites_like(value))
    for read in (span for span in reads if line_of(span) in trail.lines):
        for name, other, is_slip in names_of(graph).neighbours(read):
            fits = other.shape == wanted and other.type.dtype[0] == value.type.dtype[0]
            if fits and other not in opposite:
                text = f"`{graph.text(read)}` is `{value.type}`, while `{name}` is `{other.type}`"
                label = Label(read, text)
                yield Suspect(Kind.VARIABLE, label, trail, stop, instead=name, is_slip=is_slip)
