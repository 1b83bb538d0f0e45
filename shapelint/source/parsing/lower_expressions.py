"""Turns libcst's expressions into the small tree of `syntax`.

libcst's position provider costs several parses. Nodes are visited in source order instead, with
a cursor that moves to each name, string and bracket. Every string must be visited.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from shapelint.source import syntax as s

_TOKEN = re.compile(r"(?:[\s\\]++|#[^\n]*+)*+(\w++|.)", re.DOTALL)
_KEYWORDS = {"True": True, "False": False, "None": None}
_LONGEST_STRING = 200  # longer ones are prose, not names


class ExpressionLowering:
    def __init__(self, code: str) -> None:
        self.code = code
        self.at = 0
        self.assigned: list[str] = []  # names bound so far in the current function
        self.suspends = False
        self._expressions: dict[type, Callable[[Any], s.Node]] = {
            cst.Name: self._name,
            cst.Attribute: self._attribute,
            cst.Call: self._call,
            cst.Integer: self._number,
            cst.Float: self._number,
            cst.SimpleString: self._string,
            cst.FormattedString: self._formatted,
            cst.ConcatenatedString: lambda node: self._operation("Add", node.left, node.right),
            cst.BinaryOperation: self._binary,
            cst.BooleanOperation: self._binary,
            cst.UnaryOperation: self._unary,
            cst.Comparison: self._comparison,
            cst.Subscript: self._subscript,
            cst.List: self._list,
            cst.Tuple: self._tuple,
            cst.Set: self._set,
            cst.Dict: self._dict,
            cst.StarredElement: self._starred,
            cst.IfExp: self._choice,
            cst.Lambda: self._lambda,
            cst.NamedExpr: self._named,
            cst.Yield: self._yield,
            cst.Await: lambda node: self._operation("", node.expression),
            cst.ListComp: lambda node: self._comprehension("list", "[]", node, node.elt),
            cst.GeneratorExp: lambda node: self._comprehension("list", "", node, node.elt),
            cst.SetComp: lambda node: self._comprehension("", "{}", node, node.elt),
            cst.DictComp: lambda node: self._comprehension(
                "dict", "{}", node, node.key, node.value
            ),
        }

    def seek(self, token: str, word: bool = False) -> int:
        """Move past the next `token`, and return where it starts."""
        code, at = self.code, self.at
        while found := _TOKEN.match(code, at):
            start, at = found.span(1)
            if code.startswith(token, start) and not (word and at > start + len(token)):
                self.at = start + len(token)
                return start
        return self.at

    def peek(self) -> int:
        found = _TOKEN.match(self.code, self.at)
        return found.start(1) if found else self.at

    def expression(self, node: Any) -> s.Node:
        lower = self._expressions.get(type(node), self.opaque)
        if not node.lpar:
            return lower(node)
        starts = [self.seek("(") for _ in node.lpar]
        lowered = lower(node)
        for _ in node.rpar:
            self.seek(")")
        lowered.start, lowered.end = starts[0], self.at
        return lowered

    def optional(self, node: cst.BaseExpression | None) -> s.Node | None:
        return None if node is None else self.expression(node)

    def target(self, node: cst.BaseExpression) -> s.Node:
        lowered = self.expression(node)
        self.assigned += s.bound_names(lowered)
        return lowered

    def opaque(self, node: cst.CSTNode) -> s.Operation:
        """Syntax that analysis has no use for. Its operands are the names in it."""
        start = self.peek()
        names: list[s.Node] = []
        if isinstance(node, cst.BaseString) and not isinstance(node, cst.ConcatenatedString):
            self.seek(_code(node.with_changes(lpar=(), rpar=())))
        elif isinstance(node, cst.Name):
            names.append(self._name(node))
        elif isinstance(node, cst.Imaginary):
            self.seek(node.value)
        elif isinstance(node, cst.Ellipsis):
            self.seek("...")
        else:
            for child in node.children:
                names += self.opaque(child).operands
        return s.Operation(min(start, self.at), self.at, "", names)

    def arguments(self, nodes: Sequence[cst.Arg]) -> list[s.Argument]:
        lowered = []
        for node in nodes:
            keyword = node.keyword.value if node.keyword else node.star
            start = self.seek(keyword, True) if keyword else 0
            value = self.expression(node.value)
            lowered.append(s.Argument(start or value.start, value.end, keyword, value))
        return lowered

    def parameters(self, node: cst.Parameters) -> list[s.Parameter]:
        groups: list[tuple[str, Sequence[object]]] = [
            ("", [*node.posonly_params, *node.params]),
            ("*", [node.star_arg]),
            ("keyword", node.kwonly_params),
            ("**", [node.star_kwarg]),
        ]
        return [
            s.Parameter(
                self.seek(each.name.value, True),
                self.at,
                each.name.value,
                kind,
                self.optional(each.annotation.annotation if each.annotation else None),
                self.optional(each.default),
            )
            for kind, group in groups
            for each in group
            if isinstance(each, cst.Param)
        ]

    def _operation(self, operator: str, *operands: cst.BaseExpression) -> s.Node:
        lowered = [self.expression(operand) for operand in operands]
        return s.Operation(lowered[0].start, self.at, operator, lowered)

    def _name(self, node: cst.Name) -> s.Node:
        name = node.value
        start = self.seek(name, True)
        if name in _KEYWORDS:
            return s.Literal(start, self.at, _KEYWORDS[name])
        return s.Name(start, self.at, name)

    def _attribute(self, node: cst.Attribute) -> s.Node:
        base = self.expression(node.value)
        self.seek(node.attr.value, True)
        return s.Attribute(base.start, self.at, base, node.attr.value)

    def _call(self, node: cst.Call) -> s.Node:
        function = self.expression(node.func)
        self.seek("(")
        arguments = self.arguments(node.args)
        self.seek(")")
        return s.CallExpression(function.start, self.at, function, arguments)

    def _number(self, node: cst.Integer | cst.Float) -> s.Node:
        start = self.seek(node.value)
        if len(node.value) > 16:  # may not fit the cache's integers
            return s.Operation(start, self.at, "", [])
        value = int(node.value, 0) if isinstance(node, cst.Integer) else float(node.value)
        return s.Literal(start, self.at, value)

    def _string(self, node: cst.SimpleString) -> s.Node:
        written = node.value
        start = self.seek(written)
        if len(written) > _LONGEST_STRING or "\\" in written or "b" in node.prefix:
            return s.Operation(start, self.at, "String", [])
        return s.Literal(start, self.at, node.raw_value)

    def _formatted(self, node: cst.FormattedString) -> s.Node:
        start = self.seek(node.start)
        parts: list[s.Node] = []
        for part in node.parts:
            at = self.at
            if isinstance(part, cst.FormattedStringText):
                self.at += len(part.value)
                text = part.value.replace("{{", "{").replace("}}", "}")
                parts.append(s.Literal(at, self.at, text))
            elif isinstance(part, cst.FormattedStringExpression):
                self.seek("{")
                value = self.expression(part.expression)
                if part.conversion or part.format_spec is not None or part.equal:
                    self.at = at + len(_code(part))
                    value = s.Operation(at, self.at, "", [value])
                else:
                    self.seek("}")
                parts.append(value)
        self.seek(node.end)
        return s.Operation(start, self.at, "Format", parts)

    def _binary(self, node: cst.BinaryOperation | cst.BooleanOperation) -> s.Node:
        return self._operation(type(node.operator).__name__, node.left, node.right)

    def _unary(self, node: cst.UnaryOperation) -> s.Node:
        operator = type(node.operator).__name__
        start = self.seek({"Not": "not", "Minus": "-", "Plus": "+"}.get(operator, "~"))
        operand = self.expression(node.expression)
        return s.Operation(start, self.at, operator, [operand])

    def _comparison(self, node: cst.Comparison) -> s.Node:
        first, *others = node.comparisons
        operator = "" if others else type(first.operator).__name__
        return self._operation(operator, node.left, *(c.comparator for c in node.comparisons))

    def _subscript(self, node: cst.Subscript) -> s.Node:
        operands = [self.expression(node.value)]
        self.seek("[")
        operator = "Subscript"
        for element in node.slice:
            index = element.slice
            if isinstance(index, cst.Index):
                operands.append(self.expression(index.value))
            elif isinstance(index, cst.Slice):
                operator = "Slice"
                bounds = (index.lower, index.upper, index.step)
                operands += [self.expression(bound) for bound in bounds if bound]
        self.seek("]")
        return s.Operation(operands[0].start, self.at, operator, operands)

    def _elements(self, elements: Sequence[cst.BaseElement]) -> list[s.Node]:
        return [self.expression(e.value if isinstance(e, cst.Element) else e) for e in elements]

    def _starred(self, node: cst.StarredElement) -> s.Node:
        start = self.seek("*")
        value = self.expression(node.value)
        return s.Operation(start, self.at, "Star", [value])

    def _list(self, node: cst.List) -> s.Node:
        start = self.seek("[")
        items = self._elements(node.elements)
        return s.Display(start, self.seek("]") + 1, "list", items)

    def _tuple(self, node: cst.Tuple) -> s.Node:
        items = self._elements(node.elements)
        return s.Display(items[0].start if items else self.at, self.at, "tuple", items)

    def _set(self, node: cst.Set) -> s.Node:
        start = self.seek("{")
        items = self._elements(node.elements)
        return s.Operation(start, self.seek("}") + 1, "", items)

    def _dict(self, node: cst.Dict) -> s.Node:
        start = self.seek("{")
        items: list[s.Node] = []
        for element in node.elements:
            if isinstance(element, cst.DictElement):
                items += [self.expression(element.key), self.expression(element.value)]
            else:
                items += [self._operation("", element.value), s.Operation(self.at, self.at, "", [])]
        return s.Display(start, self.seek("}") + 1, "dict", items)

    def _choice(self, node: cst.IfExp) -> s.Node:
        yes, test, no = (self.expression(part) for part in (node.body, node.test, node.orelse))
        return s.Choice(yes.start, self.at, test, yes, no)

    def _lambda(self, node: cst.Lambda) -> s.Node:
        start = self.seek("lambda", True)
        parameters = self.parameters(node.params)
        value = self.expression(node.body)
        body: list[s.Node] = [s.Jump(value.start, value.end, "return", value)]
        parsed = s.Definition(start, self.at, parameters, body, [], False)
        return s.Function(
            start, self.at, "", [], s.signature(parameters), value.start, self.at, parsed
        )

    def _named(self, node: cst.NamedExpr) -> s.Node:
        target, value = self.target(node.target), self.expression(node.value)
        return s.Assign(target.start, self.at, [target], value)

    def _yield(self, node: cst.Yield) -> s.Node:
        self.suspends = True
        start = self.seek("yield", True)
        value = self.optional(node.value.item if isinstance(node.value, cst.From) else node.value)
        return s.Operation(start, self.at, "", [value] if value else [])

    def _comprehension(
        self, kind: str, brackets: str, node: cst.BaseComp, *elements: cst.BaseExpression
    ) -> s.Node:
        start = self.seek(brackets[0]) if brackets else None
        items = [self.expression(element) for element in elements]
        loop = self._clause(node.for_in, s.Collect(items[0].start, self.at, items))
        if brackets:
            self.seek(brackets[1])
        return s.Comprehension(items[0].start if start is None else start, self.at, kind, loop)

    def _clause(self, node: cst.CompFor, collect: s.Collect) -> s.Loop:
        start = self.seek("for", True)
        target, source = self.expression(node.target), self.expression(node.iter)
        tests = [self.expression(condition.test) for condition in node.ifs]
        body: s.Node = self._clause(node.inner_for_in, collect) if node.inner_for_in else collect
        for test in reversed(tests):
            body = s.If(test.start, test.end, test, [body], [])
        return s.Loop(start, source.end, target, source, [body], s.bound_names(target))


def _code(node: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(node)
