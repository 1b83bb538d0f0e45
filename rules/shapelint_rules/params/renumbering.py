"""Automatic names that shift because `init` and `apply` construct different layers."""

from shapelint.plugin import Finding, Span
from shapelint.plugin.trace import Call, Crash, Graph, names_of
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.labels import at


def renumbered(crash: Crash, message: str, init: Call) -> Finding | None:
    """The finding, if the failing layer's line had another name at init."""
    graph = crash.graph
    now, before = _names(graph, crash.application), _names(graph, init)
    for call in crash.calls:
        place = call.made_at
        if place is None or place not in before or call.path in before[place]:
            continue
        if before[place][0][:-1] != call.path[:-1] or len(now.get(place, ())) > len(before[place]):
            continue
        causes = []
        for span in sorted(now.keys() ^ before.keys()):
            when = "now, but was not at init" if span in now else "at init, but is not now"
            causes += at(span, f"this layer is built {when}, which shifts the numbering")
            causes += at(names_of(graph).condition_around(span), "this decides it")
        was = at(init.span, f"here the failing layer was `{'/'.join(before[place][0])}`")
        return blame(crash, message, first=[*causes[:2], *was], help="give these layers a `name=`")
    return None


def _names(graph: Graph, application: Call | None) -> dict[Span, list[tuple[str, ...]]]:
    names: dict[Span, list[tuple[str, ...]]] = {}
    for call in graph.calls:
        if call.kind == "module" and call.application is application and call.made_at:
            paths = names.setdefault(call.made_at, [])
            paths += [call.path] * (call.path not in paths)
    return names
