"""Signs of whether two draws from one key were meant to be equal."""

import ast

from shapelint.plugin.trace import Frame, Graph, Operation, Value, is_float, training_of
from shapelint_rules.silent.code.liveness import unread_names
from shapelint_rules.silent.code.places import same_invocation
from shapelint_rules.silent.code.syntax import syntax_of
from shapelint_rules.silent.randomness.meeting import primitives_in
from shapelint_rules.silent.randomness.sameness import are_equal

_MAX_STEPS = 8  # of scaling, from a draw to the array that it is applied to


def leaves_a_key_unused(graph: Graph, earlier: Frame, later: Frame) -> bool:
    """Whether the function split off a key that it never reads, and used a sibling twice."""
    syntax = syntax_of(graph)
    statements = [syntax.statement(frame.span) for frame in (earlier, later)]
    if earlier is later or not same_invocation(earlier, later) or None in statements:
        return False
    read = [{getattr(n, "id", "") for n in ast.walk(s)} for s in statements if s]
    scopes = syntax.enclosing(statements[1]) if statements[1] else ()
    function = next((node for node in scopes if isinstance(node, ast.FunctionDef)), None)
    for node in ast.walk(function) if function else ():
        match node:
            case ast.Assign([ast.Tuple(parts)], ast.Call(ast.Attribute(attr="split"), [key, *_])):
                spare = set(unread_names(syntax, node)) - {ast.unparse(key), "key", "rng"}
                if spare and {ast.unparse(part) for part in parts} & read[0] & read[1]:
                    return True
    return False


def are_one_view_twice(graph: Graph, calls: list[tuple[Frame, Operation]]) -> bool:
    """Whether two calls, each given with its draw, return equal arrays that one loss compares."""
    one, other = (_returned(graph, frame, draw) for frame, draw in calls)
    if one is None or other is None or one is other or not are_equal(graph, one, other):
        return False
    training = training_of(graph)
    behind = (training.behind([loss.value]) for loss in graph.losses)
    return one not in training.learned and any({one, other} <= values for values in behind)


def _returned(graph: Graph, frame: Frame, draw: Operation) -> Value | None:
    last = None
    for index in range(draw.index, len(graph.operations)):
        op = graph.operations[index]
        if op.stack is None or frame not in op.stack.outward():
            break
        last = op.outputs[0] if op.outputs and op.kind in ("jax", "link") else last
    return last if last is not None and last.rank else None


def are_antithetic(one: Operation, other: Operation) -> bool:
    """Whether the draw is added to an array and then subtracted from it, or is negated once."""
    is_same_draw = (one.name, one.outputs[0].type) == (other.name, other.outputs[0].type)
    if is_same_draw and _is_negated(one) != _is_negated(other):
        return "normal" in one.name  # whose negation is a draw of the same distribution
    uses = [_application(draw) for draw in (one, other)]
    if uses[0] is None or uses[1] is None:
        return False
    differ = primitives_in(uses[0]) ^ primitives_in(uses[1])
    return differ == {"add", "sub"} and not set(uses[0].inputs).isdisjoint(uses[1].inputs)


def _is_negated(draw: Operation) -> bool:
    users = draw.outputs[0].users
    return len(users) == 1 and primitives_in(users[0]) == {"neg"}


def _application(draw: Operation) -> Operation | None:
    value = draw.outputs[0]
    for _ in range(_MAX_STEPS):
        if len(value.users) != 1 or len(value.users[0].outputs) != 1:
            break
        (user,) = value.users
        if sum(bool(operand.rank) for operand in user.inputs) > 1:
            return user
        value = user.outputs[0]
    return None


def pick_alike(one: Operation, other: Operation) -> bool:
    """Whether they shuffle examples and labels, or sample the leaves of a tree, in the same way."""
    if one.name == other.name == "_shuffle":
        return True
    frames = one.stack.outward() if one.stack is other.stack and one.stack else ()
    is_per_leaf = any(frame.owner == "jax" and frame.function == "tree_map" for frame in frames)
    return is_per_leaf and not is_float(one.outputs[0])
