"""Turns libcst's statements into the small tree of `syntax`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import libcst as cst

from shapelint.source import syntax as s
from shapelint.source.parsing.lower_expressions import ExpressionLowering


class StatementLowering(ExpressionLowering):
    def __init__(self, code: str, deferred: Mapping[int, s.Function] = {}) -> None:
        """`deferred` are the functions of `code` that were emptied before libcst saw it."""
        super().__init__(code)
        self._deferred = deferred
        self.rebound: list[str] = []
        self._statements: dict[type, Callable[[Any], Sequence[s.Node]]] = {
            cst.SimpleStatementLine: self.block,
            cst.Expr: lambda node: [self.expression(node.value)],
            cst.Assign: self._assign,
            cst.AnnAssign: self._annotated,
            cst.AugAssign: self._augmented,
            cst.Import: self._import,
            cst.ImportFrom: self._import_from,
            cst.FunctionDef: self._function,
            cst.ClassDef: self._class,
            cst.If: self._if,
            cst.For: self._loop,
            cst.While: self._loop,
            cst.With: self._with,
            cst.Try: self._try,
            cst.TryStar: self._try,
            cst.Match: self._match,
            cst.Return: lambda node: self._jump("return", node.value),
            cst.Raise: lambda node: self._jump("raise", node.exc, node.cause),
            cst.Break: lambda node: self._jump("break"),
            cst.Continue: lambda node: self._jump("continue"),
            cst.Assert: lambda node: self._keyword("assert", node.test, node.msg),
            cst.Pass: lambda node: self._keyword("pass"),
            cst.Del: lambda node: self._keyword("del", node.target),
            cst.Global: self._rebind,
            cst.Nonlocal: self._rebind,
        }

    def block(self, node: Any) -> list[s.Node]:
        lowered: list[s.Node] = []
        for statement in node.body if node else ():
            lower = self._statements.get(type(statement))
            lowered += lower(statement) if lower else [self.opaque(statement)]
        return lowered

    def _assign(self, node: cst.Assign) -> list[s.Node]:
        targets = [self.target(each.target) for each in node.targets]
        value = self.expression(node.value)
        return [s.Assign(targets[0].start, self.at, targets, value)]

    def _annotated(self, node: cst.AnnAssign) -> list[s.Node]:
        target = self.target(node.target)
        annotation = self.expression(node.annotation.annotation)
        value = self.optional(node.value)
        return [s.Assign(target.start, self.at, [target], value, annotation)]

    def _augmented(self, node: cst.AugAssign) -> list[s.Node]:
        target, value = self.target(node.target), self.expression(node.value)
        operator = type(node.operator).__name__.removesuffix("Assign")
        return [s.Assign(target.start, self.at, [target], value, None, operator)]

    def _imported(self, node: cst.ImportAlias) -> tuple[str, str]:
        name = s.dotted(self.expression(node.name))
        return name, s.dotted(self.expression(node.asname.name)) if node.asname else ""

    def _import(self, node: cst.Import) -> list[s.Node]:
        start = self.seek("import", True)
        lowered: list[s.Node] = []
        for name, alias in map(self._imported, node.names):
            package = name.partition(".")[0]
            self.assigned.append(alias or package)
            lowered.append(
                s.Import(start, self.at, alias or package, name if alias else package, "")
            )
        return lowered

    def _import_from(self, node: cst.ImportFrom) -> list[s.Node]:
        start = self.seek("from", True)
        module = "." * len(node.relative) + s.dotted(self.optional(node.module))
        if isinstance(node.names, cst.ImportStar):
            return [s.Import(start, self.seek("*") + 1, "*", module, "*")]
        names = [self._imported(each) for each in node.names]
        if node.rpar:
            self.seek(")")
        self.assigned += [alias or name for name, alias in names]
        return [s.Import(start, self.at, alias or name, module, name) for name, alias in names]

    def _header(self, node: cst.FunctionDef | cst.ClassDef) -> tuple[int, int, list[s.Node]]:
        decorators = [self.expression(each.decorator) for each in node.decorators]
        start, end = self.seek(node.name.value, True), self.at
        if node.type_parameters:
            self.opaque(node.type_parameters)
        self.assigned.append(node.name.value)
        return start, end, decorators

    def _function(self, node: cst.FunctionDef) -> list[s.Node]:
        start, end, decorators = self._header(node)
        if (function := self._deferred.get(start)) is not None:
            function.decorators, self.at = decorators, function.body_end
            return [function]
        parameters = self.parameters(node.params)
        if node.returns:
            self.expression(node.returns.annotation)
        outer = self.assigned, self.suspends
        self.assigned, self.suspends = [], node.asynchronous is not None
        body = self.block(node.body)
        if len(body) > 1 and s.is_docstring(body[0]):
            del body[0]
        names = list(dict.fromkeys(self.assigned))
        parsed = s.Definition(start, self.at, parameters, body, names, self.suspends)
        self.assigned, self.suspends = outer
        first, signature = body[0].start if body else self.at, s.signature(parameters)
        return [
            s.Function(start, end, node.name.value, decorators, signature, first, self.at, parsed)
        ]

    def _class(self, node: cst.ClassDef) -> list[s.Node]:
        start, end, decorators = self._header(node)
        bases = self.arguments([*node.bases, *node.keywords])
        outer, self.assigned = self.assigned, []
        body = self.block(node.body)
        self.assigned = outer
        return [s.Class(start, end, node.name.value, decorators, bases, body)]

    def _if(self, node: cst.If, keyword: str = "if") -> list[s.Node]:
        start = self.seek(keyword, True)
        test = self.expression(node.test)
        body = self.block(node.body)
        if isinstance(node.orelse, cst.If):
            orelse = self._if(node.orelse, "elif")
        else:
            orelse = self.block(node.orelse and node.orelse.body)
        return [s.If(start, test.end, test, body, orelse)]

    def _loop(self, node: cst.For | cst.While) -> list[s.Node]:
        before = len(self.assigned)
        start = self.seek("for" if isinstance(node, cst.For) else "while", True)
        target = self.target(node.target) if isinstance(node, cst.For) else None
        source = self.expression(node.iter if isinstance(node, cst.For) else node.test)
        body = self.block(node.body)
        loop = s.Loop(start, source.end, target, source, body, self.assigned[before:])
        if not node.orelse:
            return [loop]
        at = self.seek("else", True)
        return [loop, s.If(at, at, self._unknown(), self.block(node.orelse.body), [])]

    def _with(self, node: cst.With) -> list[s.Node]:
        start = self.seek("with", True)
        items, bindings = [], []
        for item in node.items:
            items.append(self.expression(item.item))
            bindings += self._forget(item.asname)
        return [s.With(start, self.at, items, bindings + self.block(node.body))]

    def _try(self, node: cst.Try | cst.TryStar) -> list[s.Node]:
        start = self.seek("try", True)
        body = self.block(node.body)
        handlers = []
        for handler in node.handlers:
            self.optional(handler.type)
            handlers.append(self._forget(handler.name) + self.block(handler.body))
        body += self.block(node.orelse and node.orelse.body)
        final = self.block(node.finalbody and node.finalbody.body)
        return [s.Try(start, start + len("try"), body, handlers, final)]

    def _match(self, node: cst.Match) -> list[s.Node]:
        """Like a `try` with no body, it takes any one of several paths."""
        start = self.seek("match", True)
        subject = self.expression(node.subject)
        cases = []
        for case in node.cases:
            self.seek("case", True)
            names = self.opaque(case.pattern).operands
            captured = [name for name in names if s.dotted(name).islower()]
            self.assigned += map(s.dotted, captured)
            self.optional(case.guard)
            bind = s.Assign(self.at, self.at, captured, self._unknown())
            cases.append([bind, *self.block(case.body)])
        return [s.Try(start, subject.end, [], cases, [])]

    def _jump(
        self, kind: str, value: cst.BaseExpression | None = None, cause: cst.From | None = None
    ) -> list[s.Node]:
        start = self.seek(kind, True)
        lowered = self.optional(value)
        if cause:
            self.expression(cause.item)
        return [s.Jump(start, self.at, kind, lowered)]

    def _keyword(self, keyword: str, *values: cst.BaseExpression | None) -> list[s.Node]:
        start = self.seek(keyword, True)
        operands = [self.expression(value) for value in values if value]
        return [s.Operation(start, self.at, keyword.title(), operands[:1])]

    def _rebind(self, node: cst.Global | cst.Nonlocal) -> list[s.Node]:
        statement = self._keyword(type(node).__name__.lower())
        self.rebound += [s.dotted(self.expression(item.name)) for item in node.names]
        return statement

    def _forget(self, node: cst.AsName | None) -> list[s.Node]:
        if node is None:
            return []
        target = self.target(node.name)
        return [s.Assign(target.start, target.end, [target], self._unknown())]

    def _unknown(self) -> s.Node:
        return s.Operation(self.at, self.at, "", [])
