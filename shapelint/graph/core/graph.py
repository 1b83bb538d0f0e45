"""The graph that rules query, built from a record."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from shapelint.findings import Span
from shapelint.graph.core import record as schema
from shapelint.graph.core.crash import Crash, CrashFrame
from shapelint.graph.core.frames import Frame, Sources
from shapelint.graph.core.nodes import (
    ArrayType,
    Body,
    Call,
    Equation,
    Function,
    Jaxpr,
    Loss,
    Operation,
    Parameter,
    Path,
    Site,
    Value,
)

if TYPE_CHECKING:
    import networkx

    from shapelint.checkpoint.tree import Checkpoint, Tree

T = TypeVar("T")
_MAX_FAN = 8  # an operation with more operands and more results is opaque


class Graph:
    """Everything that one trace saw.

    A traced function appears once, however often it was called: its arguments are values of their
    own, and `Value.passed` says what the calls gave them. The backward pass is not recorded.
    """

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.record = record = msgspec.json.decode(data, type=schema.Record)
        self.sources = Sources()
        self.checkpoint: Checkpoint | None = None  # what a model entry is compared with
        # The trees of the entry's models: in the project's snapshot, and in this trace.
        self.snapshot: tuple[dict[str, Tree], dict[str, Tree]] | None = None
        self.frames: list[Frame] = []
        for f in record.frames:
            position = (f.line, f.end_line, f.column, f.end_column)
            path, owner = record.files[f.file]
            frame = Frame(self.frame(f.caller), path, owner, f.function, position, self.sources)
            self.frames.append(frame)
        self._types = [ArrayType(*described) for described in record.types]
        self.values = [Value(self._types[index]) for index in record.values]
        for index, constant in record.constants:
            self.values[index].constant = constant
        for index in record.shared:
            self.values[index].shared = True
        self._jaxprs: list[Jaxpr] = []
        for jaxpr in record.jaxprs:
            self._jaxprs.append(self._jaxpr(jaxpr))
        self.calls: list[Call] = []
        for call in record.calls:
            self.calls.append(self._call(call))
        self._first_declared: dict[object, Parameter] = {}
        self.parameters = [self._parameter(parameter) for parameter in record.parameters]
        self.operations = [self._operation(i, op) for i, op in enumerate(record.operations)]
        self.losses = [Loss(self.frame(s), self.values[value]) for s, value in record.losses]
        self.bodies = [
            Body(self.frame(stack), self._values(arguments), self._values(results))
            for stack, arguments, results in record.bodies
        ]
        self.crashes = [self._crash(failure) for failure in record.failures]
        self.axis_names = {(self.values[v], axis): name for v, axis, name in record.named_axes}

    @property
    def dry(self) -> bool:
        """False for a real run, which shows traced functions but few eager operations."""
        return self.record.dry

    def frame(self, number: int) -> Frame | None:
        return self.frames[number] if number >= 0 else None

    def tree(self, leaves: schema.Leaves) -> dict[Path, Value]:
        return {path: self.values[value] for path, value in leaves}

    def section(self, name: str, kind: type[T]) -> list[T]:
        """A section of the record that has its schema elsewhere."""
        raw = self._sections.get(name, b"[]")
        return msgspec.json.decode(raw, type=list[kind])  # type: ignore[valid-type]

    def text(self, span: Span) -> str:
        return self.sources.text(span)

    @cached_property
    def sites(self) -> list[Site]:
        """The expressions that held an array or a number."""
        return [site for site in self._all_sites if site.values or site.numbers]

    @cached_property
    def _all_sites(self) -> list[Site]:
        return [
            Site(
                self.sources.span(s.path, s.line, s.end_line, s.column, s.end_column),
                self._values(s.values),
                s.numbers,
                s.assigned,
                s.held,
            )
            for s in self.record.sites
        ]

    def sites_of(self, value: Value) -> list[Site]:
        """The user's expressions that held `value`."""
        return self._sites_by_value.get(value, [])

    def sites_like(self, value: Value) -> list[Site]:
        """As `sites_of`, with those that held what the same line made on another run.

        An expression keeps only its latest value of each type.
        """
        twins = self._sites_by_maker.get((value.producer and value.producer.span, value.type), [])
        return list(dict.fromkeys((*self.sites_of(value), *twins)))

    def site_at(self, span: Span) -> Site | None:
        site = self._sites_by_span.get(span)
        return site if site and (site.values or site.numbers) else None

    def class_at(self, span: Span) -> str:
        """The class of what the expression last held. Complete only in a trace that crashed."""
        site = self._sites_by_span.get(span)
        return site.held if site else ""

    @cached_property
    def flow(self) -> networkx.DiGraph[Value]:
        """An edge wherever data flows. Its `kind` is "operand", "argument" or "result"."""
        import networkx  # slow, and a clean trace has no need of it

        flow: networkx.DiGraph[Value] = networkx.DiGraph()
        flow.add_nodes_from(self.values)
        for operation in self.operations:
            inputs, outputs = operation.inputs, operation.outputs
            if not operation.functions and min(len(inputs), len(outputs)) <= _MAX_FAN:
                flow.add_edges_from(product(inputs, outputs), kind="operand")
            for function in operation.functions:
                passed = zip(inputs, function.arguments, strict=False)
                returned = zip(function.results, outputs, strict=False)
                flow.add_edges_from(((a, b) for a, b in passed if b), kind="argument")
                flow.add_edges_from(((a, b) for a, b in returned if a), kind="result")
        return flow

    @cached_property
    def _sections(self) -> dict[str, msgspec.Raw]:
        return msgspec.json.decode(self._data, type=dict[str, msgspec.Raw])

    @cached_property
    def _sites_by_value(self) -> dict[Value, list[Site]]:
        sites = defaultdict(list)
        for site in self.sites:
            for value in site.values:
                sites[value].append(site)
        return sites

    @cached_property
    def _sites_by_maker(self) -> dict[object, list[Site]]:
        sites: dict[object, list[Site]] = defaultdict(list)
        for value, held in self._sites_by_value.items():
            if value.producer is not None and (span := value.producer.span):
                sites[span, value.type] += held
        return sites

    @cached_property
    def _sites_by_span(self) -> dict[Span, Site]:
        return {site.span: site for site in self._all_sites}

    def _values(self, numbers: list[int]) -> list[Value]:
        return [self.values[number] for number in numbers]

    def _maybe(self, numbers: list[int]) -> list[Value | None]:
        return [self.values[number] if number >= 0 else None for number in numbers]

    def _params(self, params: dict[str, Any]) -> dict[str, Any]:
        number = params.pop("jaxpr", -1)
        if number >= 0:
            params["jaxpr"] = self._jaxprs[number]
        if "made_as" in params:
            [params["made_as"]] = self._maybe([params["made_as"]])
        return params

    def _jaxpr(self, jaxpr: schema.JaxprRecord) -> Jaxpr:
        equations = [Equation(*e[:3], self._params(e[3])) for e in jaxpr.equations]
        return Jaxpr([self._types[t] for t in jaxpr.types], jaxpr.inputs, jaxpr.outputs, equations)

    def _call(self, call: schema.CallRecord) -> Call:
        return Call(
            len(self.calls),
            call.kind,
            call.framework,
            call.name,
            call.module,
            call.method,
            call.path,
            self.frame(call.stack),
            self.frame(call.made),
            self.calls[call.parent] if call.parent >= 0 else None,
            call.position,
            call.settings,
            self.tree(call.inputs),
            self.tree(call.variables),
            self.tree(call.outputs),
            call.streams,
            call.error,
        )

    def _parameter(self, p: schema.ParameterRecord) -> Parameter:
        (value,), call = self._maybe([p.value]), self.calls[p.call]
        stack = self.frame(p.stack)
        parameter = Parameter(
            p.collection, p.path, value, p.wanted, p.created, stack, call, p.error
        )
        call.parameters.append(parameter)
        if value is not None:
            if not p.error:  # an array that is refused did not get its shape from this declaration
                value.parameter = value.parameter or parameter
            identity = (call.name, p.path, value.type)
            parameter.first = self._first_declared.setdefault(identity, parameter)
        return parameter

    def _operation(self, index: int, op: schema.OperationRecord) -> Operation:
        functions = [Function(*map(self._maybe, f)) for f in op.params.pop("functions", ())]
        operation = Operation(
            op.kind,
            op.name,
            index,
            self.frame(op.stack),
            self._values(op.inputs),
            self._values(op.outputs),
            self._params(op.params),
            self.calls[op.call] if op.call >= 0 else None,
            functions,
        )
        if op.name == "stack-mapped":
            operation.stack = _outside_vmap(operation.inputs[0])
        for value in operation.inputs:
            value.users.append(operation)
        for value in operation.outputs:
            value.producer = operation
        for function in functions:
            for operand, argument in zip(operation.inputs, function.arguments, strict=False):
                if argument is not None:
                    argument.passed.append(operand)
        return operation

    def _crash(self, failure: schema.FailureRecord) -> Crash:
        frames = [
            CrashFrame(
                self.frames[f.frame],
                self.tree(f.arrays),
                f.settings,
                self.calls[f.call] if f.call >= 0 else None,
            )
            for f in failure.frames
        ]
        return Crash(
            self,
            failure.number,
            failure.classes,
            failure.message,
            failure.missing,
            failure.position,
            self.frame(failure.stack),
            frames,
            [call for call in self.calls if call.error == failure.number],
            self.calls[: failure.calls_before],
            next((p for p in self.parameters if p.error == failure.number), None),
            self.frame(failure.handler),
            failure.deciders,
            failure.unknown,
            failure.by_tracer,
            failure.causes,
        )


def _outside_vmap(result: Value) -> Frame | None:
    """The call of the `vmap` under which `result` was made."""
    stack = result.producer.stack if result.producer else None
    frames = stack.outward() if stack else ()
    return next((frame.caller for frame in frames if frame.function == "vmap_f"), None)
