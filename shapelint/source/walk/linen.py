"""The life of a linen module: binding, `setup`, `@compact`, names, `init` and `apply`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from shapelint.source.facts import Framework, Kind, Phase, Run
from shapelint.source.walk.values import (
    UNKNOWN,
    Arguments,
    Closure,
    Container,
    FileNode,
    Instance,
    Member,
    Naming,
    Passed,
    Token,
    escape,
)

if TYPE_CHECKING:
    from shapelint.source.walk.walker import Walker

RUNNERS = frozenset({"init", "init_with_output", "apply"})
_NEED_BINDING = frozenset({"param", "variable", "make_rng", "unbind"})
METHODS = RUNNERS | _NEED_BINDING | {"bind", "sow"}
# What Flax itself calls from `setup` or a compact method, and a subclass may override.
SCOPE_METHODS = frozenset(
    {"param", "variable", "make_rng", "sow", "perturb", "get_variable", "put_variable"}
)
_RUN_OPTIONS = ("rngs", "variables", "method", "mutable", "capture_intermediates")


def place(walker: Walker, instance: Instance) -> None:
    """Give a new module its parent, and its name unless that waits for an assignment."""
    context, arguments = walker.context, instance.arguments
    parent = context.owner
    if "parent" in arguments.keywords:
        given = arguments.get("parent")
        instance.bound = False if given is None else None
        return
    if context.outside:
        instance.bound = False
    if not parent or parent.framework != Framework.LINEN or context.detached:
        return
    naming = instance.naming = Naming(parent, round=parent.round, numbering=parent.numbering)
    naming.compact_method = parent.compact_method
    name = arguments.get("name", default=None)
    if name is None and parent.phase == Phase.SETUP:
        return
    instance.bound = True
    prefix = instance.cls.name
    if isinstance(name, str):
        naming.name, naming.decided = name, True
        walker.names_given += 1
    elif name is None:
        if walker.circumstances != parent.born:
            parent.miscounted.add(prefix)
        number = parent.counts.get(prefix, 0)
        parent.counts[prefix] = number + 1
        naming.name, naming.automatic = f"{prefix}_{number}", True
        naming.decided = not parent.miscounted & {prefix, "*"}
    else:
        parent.miscounted.add(prefix)


def on_initialised(instance: Instance) -> None:
    """From `super().__post_init__()` on, a module that has a scope is frozen."""
    if instance.bound and instance.naming.parent:
        instance.phase = Phase.METHOD


def adopt_fields(walker: Walker, instance: Instance) -> None:
    for name, value in instance.attributes.items():
        instance.attributes[name] = _adopt(walker, instance, name, value, None)


def on_assignment(
    walker: Walker, instance: Instance, name: str, passed: Passed, site: FileNode
) -> object:
    if instance.phase != Phase.SETUP:
        return passed.value
    return _adopt(walker, instance, name, passed.value, site)


def _adopt(
    walker: Walker,
    parent: Instance,
    name: str,
    value: object,
    site: FileNode | None,
    depth: int = 0,
) -> object:
    """Name the modules in an attribute after it, and freeze its containers."""
    if isinstance(value, Container):
        frozen = Container(value.kind, None, holds=value.holds)
        frozen.frozen_at = site if value.kind != Kind.TUPLE else None
        if value.items is not None and depth < 3:
            frozen.items = {}
            for key, item in value.items.items():
                adopted = _adopt(walker, parent, f"{name}_{key}", item.value, site, depth + 1)
                frozen.items[key] = Passed(adopted, item.site)
        return frozen
    if not isinstance(value, Instance) or value.framework != Framework.LINEN or value.bound:
        return value
    if value.naming.parent is None:
        original, value = value, _bound_copy(walker, value, adopt=False)
        original.naming = value.naming
    value.bound = True
    naming = value.naming
    naming.parent, naming.name, naming.decided, naming.round = parent, name, True, parent.round
    adopt_fields(walker, value)
    return value


def _bound_copy(walker: Walker, instance: Instance, *, adopt: bool = True) -> Instance:
    serial = next(walker.serials)
    copy = Instance(instance.cls, instance.site, serial, instance.arguments, walker.circumstances)
    copy.attributes = dict(instance.attributes)
    copy.bound = copy.initialised = True
    if adopt:
        adopt_fields(walker, copy)
    return copy


def set_up(walker: Walker, instance: Instance, site: FileNode) -> None:
    """`setup` runs when a bound module is first used."""
    if instance.set_up or instance.bound is False or instance.phase is not None:
        return
    instance.set_up = True
    instance.born = walker.circumstances
    if setup := instance.cls.method("setup"):
        instance.phase = Phase.SETUP
        with walker.within(entry=setup, entered=True):
            walker.call(Member(instance, "setup", setup), Arguments(), site)
        instance.phase = None


def before_read(walker: Walker, instance: Instance, name: str, site: FileNode) -> None:
    cls = instance.cls
    if cls.find(name) or not (defined := cls.assigned_in(name)):
        return
    if instance.bound is not False:
        if walker.context.run or walker.context.raw:
            set_up(walker, instance, site)
    elif list(defined) == ["setup"] and cls.understood and not cls.find("__getattr__"):
        walker.record.unbound(instance, name, site, defined["setup"])


def refuses(walker: Walker, instance: Instance, function: Closure, site: FileNode) -> bool:
    """Whether the method cannot be called because the module is not bound."""
    name = function.node.name
    if instance.bound is False and ("compact" in function.marks or name == "setup"):
        walker.record.unbound(instance, name, site)
        return True
    return False


@contextmanager
def method(walker: Walker, instance: Instance, function: Closure) -> Iterator[None]:
    outer = instance.phase
    compact = "compact" in function.marks
    if function.node.name in ("__init__", "__post_init__"):
        instance.constructor = function
        yield
        return
    if compact and outer in (None, Phase.METHOD):
        instance.phase, instance.compact_method = Phase.COMPACT, function.node.name
        instance.numbering = next(walker.serials)
        instance.counts, instance.miscounted = {}, set()
        instance.born = walker.circumstances
    else:
        instance.phase = outer or Phase.METHOD
    # A lifted method works on a copy of the scope, in which earlier names may be free again.
    instance.round += "lifted" in function.marks
    yield
    instance.round += compact or "lifted" in function.marks
    instance.phase = outer


def call_inherited(
    walker: Walker, instance: Instance, name: str, arguments: Arguments, site: FileNode
) -> object:
    if name in RUNNERS:
        return _run(walker, instance, name, arguments, site)
    if name in _NEED_BINDING and instance.bound is False:
        walker.record.unbound(instance, name, site)
    elif name in ("param", "variable"):
        _declare(walker, instance, name, arguments, site)
    elif name == "make_rng":
        walker.record.call("flax.linen.Module.make_rng", arguments, site)
    return UNKNOWN


def _declare(
    walker: Walker, owner: Instance, kind: str, arguments: Arguments, site: FileNode
) -> None:
    collection = "params" if kind == "param" else arguments.get("col", 0)
    name = arguments.get("name", int(kind == "variable"))
    naming = Naming(owner, round=owner.round)
    if isinstance(name, str):
        naming.name, naming.decided = name, True
        walker.names_given += 1
    walker.record.variable(owner, collection if isinstance(collection, str) else "?", naming, site)
    walker.record.call(f"flax.linen.Module.{kind}", arguments, site)


def _run(
    walker: Walker, instance: Instance, name: str, arguments: Arguments, site: FileNode
) -> object:
    if instance.bound is None and not instance.naming.parent and not walker.context.detached:
        instance.bound = False  # only a module at the top is run like this
    target = arguments.get("method", default=None)
    bound = _bound_copy(walker, instance)
    problem = ""
    if isinstance(target, str) and instance.cls.understood and not instance.cls.find(target):
        defined = instance.cls.assigned_in(target) or target in instance.attributes
        setup = instance.cls.method("setup")
        if not (defined or setup or target in METHODS or instance.cls.find("__getattr__")):
            problem = f"`{instance.cls.name}` has no method `{target}`"
    walker.record.call(f"flax.linen.Module.{name}", arguments, site, instance, problem)
    run = Run(Framework.LINEN, "init", site.span)
    if name == "apply":
        keyless = arguments.get("rngs", default=None) is None
        stateless = arguments.get("mutable", default=False) is False
        span = site.span
        run = Run(
            Framework.LINEN, name, span, span if keyless else None, span if stateless else None
        )
    with walker.running(run):
        rest = arguments.after(1, *_RUN_OPTIONS)
        if target is None or isinstance(target, str):
            walker.call(walker.attribute(bound, target or "__call__", site), rest, site)
        elif isinstance(target, Member) and target.function:
            walker.call(Member(bound, target.name, target.function), rest, site)
        elif isinstance(target, Closure) and target.owner:
            walker.call(target, rest.preceded(bound, site), site)
        else:
            escape(rest.values())
    return Token(Kind.VARIABLES, site) if name == "init" else UNKNOWN
