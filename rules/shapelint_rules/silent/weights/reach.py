"""Which weights affect nothing."""

from functools import cached_property, lru_cache

from shapelint.plugin.trace import Frame, Graph, Parameter, Value, training_of
from shapelint_rules.silent.code.places import in_init, outermost


class Reach:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._calls = [c for c in graph.calls if c.kind != "function" and not in_init(c)]
        self._models = [call for call in self._calls if outermost(call) is call]

    @cached_property
    def used(self) -> set[Value]:
        """What reaches a loss, or an output of a whole model."""
        training = training_of(self._graph)
        outputs = {value for call in self._models for value in call.outputs.values()}
        return training.reaches_loss | training.behind(outputs - training.weights)

    @cached_property
    def idle(self) -> set[Value]:
        """Weights that no call uses. A trace that was cut short proves this of none."""
        graph = self._graph
        if graph.crashes or not graph.record.complete:
            return set()
        declared = [p for p in graph.parameters if p.value is not None]
        names = {_name(p) for p in declared if p.value in self.used}
        used = {p.value for p in declared if _name(p) in names}
        return {w for w in training_of(graph).weights - used - self.used if not w.shared}

    @cached_property
    def layer_calls(self) -> set[Frame | None]:
        """The user's frames that call a module which returns arrays."""
        return {
            c.stack.user for c in self._calls if c.stack and c.method == "__call__" and c.outputs
        }

    def is_in_model(self, frame: Frame) -> bool:
        """Whether a model or a loss function runs `frame`. Elsewhere results are often let go."""
        return frame.caller is not None and not self._entrances.isdisjoint(frame.caller.outward())

    @cached_property
    def _entrances(self) -> set[Frame | None]:
        stacks = [*(c.stack for c in self._models), *(loss.stack for loss in self._graph.losses)]
        return {stack.user for stack in stacks if stack}


def _name(parameter: Parameter) -> tuple[str, ...]:
    model = outermost(parameter.call)
    return model.module, model.name, parameter.name


@lru_cache(maxsize=1)
def reach_of(graph: Graph) -> Reach:
    return Reach(graph)
