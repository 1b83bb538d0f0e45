"""Loads the rules of every package that names itself under the `shapelint.rules` entry point."""

import importlib
import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib.metadata import entry_points
from types import ModuleType

from shapelint.errors import UserError
from shapelint.garbage import collected_rarely
from shapelint.plugin import Rule


@cache
@collected_rarely()
def load_rules() -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    for entry_point in entry_points(group="shapelint.rules"):
        for module in _modules(importlib.import_module(entry_point.module)):
            for rule in vars(module).values():
                if not isinstance(rule, Rule):
                    continue
                if rules.setdefault(rule.name, rule) is not rule:
                    raise UserError(f"`{module.__name__}` defines a second rule `{rule.name}`")
                package = module.__package__ or module.__name__
                rule.family = rule.family or package.rpartition(".")[2]
    return dict(sorted(rules.items()))


def _modules(package: ModuleType) -> Iterator[ModuleType]:
    yield package
    for found in pkgutil.walk_packages(getattr(package, "__path__", []), f"{package.__name__}."):
        yield importlib.import_module(found.name)
