"""Building objects, and the methods that modules inherit from their framework."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shapelint.source.facts import Framework, Phase
from shapelint.source.walk import haiku, linen
from shapelint.source.walk.catalog import COMPACT_LAYERS, LEADING_FIELDS
from shapelint.source.walk.classes import ClassValue
from shapelint.source.walk.containers import elements
from shapelint.source.walk.values import (
    UNKNOWN,
    Arguments,
    Closure,
    FileNode,
    Instance,
    Member,
    Partial,
    Passed,
    escape,
)

if TYPE_CHECKING:
    from shapelint.source.walk.walker import Walker

_BUILDING = {"", "__init__", "__post_init__", "setup"}


def has_run(instance: Instance) -> bool:
    """Whether it may already have made its parameters."""
    return instance.escaped or bool(instance.called - _BUILDING)


def instantiate(walker: Walker, cls: ClassValue, arguments: Arguments, site: FileNode) -> Instance:
    instance = new_instance(walker, cls, arguments, site)
    walker.facts.built.add(cls.key)
    if cls.framework:
        if cls.library:
            walker.record.call(cls.library, arguments, site)
        if cls.framework == Framework.LINEN:
            linen.place(walker, instance)
        elif cls.framework == Framework.HAIKU:
            haiku.place(walker, instance)
        walker.record.module(instance)
    if cls.framework in (Framework.NNX, Framework.EQUINOX, Framework.NINJAX):
        escape([instance, *arguments.values()])  # nothing about these depends on their maker
    else:
        construct(walker, instance, site)
    return instance


def new_instance(walker: Walker, cls: ClassValue, arguments: Arguments, site: FileNode) -> Instance:
    return Instance(cls, site, next(walker.serials), arguments, walker.circumstances)


def construct(walker: Walker, instance: Instance, site: FileNode) -> None:
    cls, arguments = instance.cls, instance.arguments
    instance.phase = Phase.CONSTRUCTION
    init = cls.method("__init__")
    # A dataclass gets an `__init__` of its own in place of an inherited one.
    generated = cls.framework == Framework.LINEN or cls.is_dataclass
    if init and (not generated or (init.owner and init.owner.key == cls.key)):
        instance.constructor = init
        walker.call(Member(instance, "__init__", init), arguments, site)
    else:
        _fill_fields(instance, arguments)
        post_init = cls.method("__post_init__")
        if post_init and (cls.framework != Framework.HAIKU or generated):
            instance.constructor = post_init
            walker.call(Member(instance, "__post_init__", post_init), Arguments([], {}, True), site)
        else:
            instance.initialised = True
    instance.phase = None
    if instance.framework == Framework.LINEN and instance.bound:
        linen.adopt_fields(walker, instance)


def _fill_fields(instance: Instance, arguments: Arguments) -> None:
    cls = instance.cls
    names = [name for name in cls.fields if name not in ("name", "parent")]
    in_order = list(LEADING_FIELDS.get(cls.layer, ())) if cls.layer else names
    if not cls.understood or any(each.options for each in cls.mro):
        in_order = []
    for name in names:
        supplier = cls.find(name)
        default = supplier.members.get(name, UNKNOWN) if supplier else UNKNOWN
        overridable = arguments.unpacks or len(arguments.positional) > len(in_order)
        # A field that holds a class by default is taken to hold one like it.
        keep = not overridable or isinstance(default, ClassValue | Partial)
        instance.attributes[name] = default if keep else UNKNOWN
        if isinstance(default, Closure):
            instance.attributes[name] = UNKNOWN
    given = dict(zip(in_order, arguments.positional, strict=False)) | arguments.keywords
    instance.attributes |= {name: passed.value for name, passed in given.items()}
    if not cls.layer:
        escape(passed.value for passed in arguments.positional[len(in_order) :])


def call_inherited(
    walker: Walker, instance: Instance, name: str, arguments: Arguments, site: FileNode
) -> object:
    if name in ("__init__", "__post_init__"):
        instance.initialised = True
        if instance.framework == Framework.HAIKU:
            haiku.name_module(walker, instance, arguments.get("name", 0, None), site)
        elif instance.framework == Framework.LINEN:
            linen.on_initialised(instance)
        elif arguments.values() or arguments.unpacks or instance.cls.method("__post_init__"):
            escape([instance])  # a base's generated `__init__`, which assigns fields
        return None
    if name == "__call__":
        return _call_layer(walker, instance, arguments, site)
    if instance.framework == Framework.LINEN and name in linen.METHODS:
        return linen.call_inherited(walker, instance, name, arguments, site)
    escape([instance, *arguments.values()])
    return UNKNOWN


def _call_layer(walker: Walker, instance: Instance, arguments: Arguments, site: FileNode) -> object:
    layer, built_with = instance.cls.layer, instance.arguments
    seen = has_run(instance)
    instance.called.add("__call__")
    escape(arguments.values(), may_mutate=False)
    if instance.bound is False:
        if layer in COMPACT_LAYERS or layer == "flax.linen.Embed":
            walker.record.unbound(instance, "__call__", site)
        return UNKNOWN
    if not (walker.context.run or walker.context.raw) or instance.cls.key != layer:
        escape(built_with.values(), may_mutate=False)
        return UNKNOWN
    options = dict(zip(LEADING_FIELDS.get(layer, ()), built_with.positional, strict=False))
    keywords = options | built_with.keywords | arguments.keywords
    merged = Arguments(arguments.positional, keywords, arguments.unpacks or built_with.unpacks)
    with walker.within(raw=None if seen else walker.context.raw):
        walker.record.call(f"{layer}.__call__", merged, site, instance)
        if layer.endswith(".Sequential") and (given := built_with.passed("layers", 0)):
            steps = Passed(instance.attributes.get("layers", given.value), given.site)
            for step in elements(steps) or ():
                walker.call(step.value, Arguments([], {}, True), step.site)
        else:
            escape(built_with.values(), may_mutate=False)
    return UNKNOWN
