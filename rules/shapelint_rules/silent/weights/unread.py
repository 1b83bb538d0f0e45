"""Plain trees of weights that a loss, as it is written, cannot read."""

import ast
from collections.abc import Iterator

from shapelint.plugin import Finding, Label
from shapelint.plugin.trace import Graph, Story, Value
from shapelint_rules.silent.code.places import user_frames
from shapelint_rules.silent.code.syntax import Syntax, syntax_of


def ignored_arguments(graph: Graph) -> Iterator[Finding]:
    """Functions under `grad` that never read their first argument."""
    syntax = syntax_of(graph)
    made = (loss.value.producer for loss in graph.losses)
    for frame in dict.fromkeys(frame for op in made if op for frame in user_frames(op.stack)):
        statement = syntax.statement(frame.span)
        around = syntax.enclosing(statement) if statement else ()
        function = next((node for node in around if isinstance(node, ast.FunctionDef)), None)
        if function is None or function.name != frame.function or not function.args.args:
            continue
        first = function.args.args[0].arg
        names = {getattr(node, "id", "") for node in ast.walk(function)}
        if names & {first, "locals"} or first.startswith(("_", "unused")):
            continue
        if _is_differentiated(syntax, function):
            yield Finding(
                f"`{function.name}` never reads `{first}`, so its gradient is all zeros",
                Label(syntax.span(frame.path, function.args.args[0]), "is differentiated"),
                (Label(frame.span, "computes the loss without it"),) if frame.span else (),
                help=f"use `{first}` in place of the weights from outside the function",
            )


def _is_differentiated(syntax: Syntax, function: ast.FunctionDef) -> bool:
    """Whether it is written as `grad(function)`, with no other argument chosen."""
    scope = next(syntax.enclosing(function))
    if isinstance(scope, ast.ClassDef):
        return False
    for node in ast.walk(scope):
        match node:
            case ast.Call(transform, [ast.Name(function.name)], options):
                if _is_grad(transform) and all(option.arg == "has_aux" for option in options):
                    return True
    return any(map(_is_grad, function.decorator_list))


def _is_grad(node: ast.expr) -> bool:
    name = ast.unparse(node).rpartition(".")[2].removeprefix("filter_")
    return name in ("grad", "value_and_grad")


def unread_items(graph: Graph, idle: list[Value]) -> Iterator[Finding]:
    """Items of a dict whose key nothing mentions, though its other items are read by theirs."""
    syntax = syntax_of(graph)
    plain = [value for value in idle if value.rank and value.parameter is None]
    for value in plain if plain and not syntax.builds_keys else ():
        made = Story(value, 0).hops[-1].operation
        for frame in user_frames(made.stack)[:2] if made else ():
            calls = syntax.calls(frame.span) if frame.span else []
            key, others = _item_around(syntax, calls[0]) if len(calls) == 1 else ("", [])
            mentions = syntax.strings
            if (
                frame.span
                and others
                and mentions[key] == 1
                and all(mentions[each] > 1 for each in others)
            ):
                yield Finding(
                    f"the loss never reaches the weights in `{key}`",
                    Label(frame.span, f'`"{key}"` is never read'),
                    help="use it in the forward pass, or remove it",
                )


def _item_around(syntax: Syntax, node: ast.AST) -> tuple[str, list[str]]:
    """The key of the dict item that holds `node`, and the dict's other keys."""
    for parent in syntax.enclosing(node):
        if isinstance(parent, ast.Dict) and len(parent.keys) > 1:
            keys = [k.value for k in parent.keys if isinstance(k, ast.Constant)]
            names = [key for key in keys if isinstance(key, str)]
            if len(names) == len(parent.keys) and node in parent.values:
                key = names.pop([v is node for v in parent.values].index(True))
                return key, names
        if not isinstance(parent, ast.expr):
            break
        node = parent
    return "", []
