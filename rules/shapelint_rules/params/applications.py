"""What surrounds a failing `apply`: its `init`, its arguments and its transforms."""

import re

from shapelint.plugin import Finding, Label
from shapelint.plugin.trace import Call, Crash, Graph, Parameter, names_of
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.labels import at
from shapelint_rules.causes.objects import given_to

_TRANSFORM = re.compile(r"(jit|[vp]map|scan|remat|checkpoint)\(")


def init_for(graph: Graph, application: Call) -> Call | None:
    """The latest `init` that made most of the variables which `application` was given."""
    inits = [call for call in graph.calls[: application.index] if call.kind == "init"]
    inits = [call for call in inits if call.framework == application.framework and not call.error]
    given = {(path[-2:], value.shape) for path, value in application.variables.items()}

    def likeness(init: Call) -> tuple[int, bool, int]:
        made = {(path[-2:], value.shape) for path, value in init.outputs.items()}
        return len(made & given), init.name == application.name, init.index

    return max(inits, key=likeness, default=None)


def created_in(graph: Graph, application: Call | None) -> list[Parameter]:
    return [p for p in graph.parameters if p.created and p.call.application is application]


def built_apart(application: Call, init: Call) -> list[Label]:
    """If the model gets the features that it got at init, it is the model that differs."""
    now, before = ([v.shape[1:] for v in call.inputs.values()] for call in (application, init))
    text = "the model that is applied is built here, apart from the one initialised"
    return at(application.made_at, text) * (now == before and application.made_at != init.made_at)


def blame_arguments(
    crash: Crash, message: str, text: str, help: str = "", at_init: str = ""
) -> Finding:
    """The failing `apply` is given the wrong variables or streams, as `text` says at its line."""
    application = crash.application
    assert application is not None
    init = init_for(crash.graph, application) if at_init else None
    first, last = at(application.span, text), at(init.span if init else None, at_init)
    return blame(crash, message, given_to(crash, application), first=first, last=last, help=help)


def transforms_around(crash: Crash, text: str) -> list[Label]:
    """Where the functions and classes on the way to the crash were transformed."""
    graph = crash.graph
    built = [call.made_at for call in reversed(crash.calls) if call.made_at]
    defined = map(names_of(graph).callee_definition, (crash.here, *crash.callers, *built))
    return [Label(span, text) for span in defined if span and _TRANSFORM.search(graph.text(span))]
