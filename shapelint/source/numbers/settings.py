"""The places that set a field, a configuration key or a command-line flag of some name."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from shapelint.source.numbers.program import Place, Program, callee_name
from shapelint.source.numbers.scopes import passed

# tyro, simple-parsing, draccus and transformers make flags of a dataclass's fields.
_PARSERS = ("cli", "parse", "add_arguments", "HfArgumentParser")
_UPDATERS = ("dict", "replace", "update", "create")


class Setting(NamedTuple):
    value: Place
    description: str  # "the flag `--crop`"
    owner: str = ""  # the class whose field it is
    is_flag: bool = False


def settings_named(program: Program, name: str) -> list[Setting]:
    """What overrides a default comes before it, and a keyword of a library's class comes last."""
    if name not in (known := program.settings):
        known[name] = [s for place in program.nodes() for s in _settings_at(program, place, name)]
    found: list[Setting] = known[name]
    found.sort(key=lambda setting: setting.description.startswith("the default"))
    ours = {"", *_UPDATERS, *(s.owner for s in found if program.named(s.owner, ast.ClassDef))}
    return sorted(found, key=lambda setting: setting.owner not in ours)


def _settings_at(program: Program, place: Place, name: str) -> Iterator[Setting]:
    path, node = place
    match node:
        case ast.Call():
            yield from _in_call(path, node, name)
        case ast.ClassDef():
            yield from _in_class(program, path, node, name)
        case ast.FunctionDef(decorator_list=[decorator]) if node.name == name:
            if ast.unparse(decorator).endswith("property"):
                results = program.results_of(node)
                yield from (Setting(Place(path, result), f"`{name}`") for result, _ in results)
        case ast.Dict():
            for key, value in zip(node.keys, node.values, strict=True):
                if isinstance(key, ast.Constant) and key.value == name:
                    yield Setting(Place(path, value), f'`"{name}"`')
        case ast.Assign():
            owner, parent = program.class_of(node), next(program.enclosing(node))
            for target in node.targets:
                unpacked = isinstance(target, ast.Tuple)
                for index, part in enumerate(getattr(target, "elts", [target])):
                    if _sets(part, name, isinstance(parent, ast.Module | ast.ClassDef)):
                        parts = getattr(node.value, "elts", []) if unpacked else []
                        value = parts[index] if index < len(parts) else node.value
                        yield Setting(Place(path, value), f"`{ast.unparse(part)}`", owner)


def _sets(target: ast.expr, name: str, outside_functions: bool) -> bool:
    match target:
        case ast.Attribute(attr=key) | ast.Subscript(slice=ast.Constant(value=key)):
            return key == name
        case ast.Name(id=variable):
            return outside_functions and variable == name
    return False


def _in_call(path: str, call: ast.Call, name: str) -> Iterator[Setting]:
    callee = callee_name(call)
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    if callee in ("add_argument", "option") or callee.startswith("DEFINE_"):
        spelled = call.args[:1] if callee.startswith("DEFINE_") else call.args
        flags = [a.value for a in (*spelled, keywords.get("dest")) if isinstance(a, ast.Constant)]
        if name in (str(flag).lstrip("-").replace("-", "_") for flag in flags):
            default = keywords.get("default") or next(iter(call.args[len(spelled) :]), call)
            flag = str(max(flags, key=lambda flag: len(str(flag)))).lstrip("-")
            yield Setting(Place(path, default), f"the flag `--{flag}`", is_flag=True)
    elif name in keywords and (callee[:1].isupper() or callee in _UPDATERS):
        yield Setting(Place(path, keywords[name]), f"`{name}`", callee)


def _in_class(program: Program, path: str, node: ast.ClassDef, name: str) -> Iterator[Setting]:
    declared = {
        field.target.id: field
        for field in node.body
        if isinstance(field, ast.AnnAssign) and isinstance(field.target, ast.Name)
    }
    if name not in declared:
        return
    has_init = any(getattr(member, "name", "") == "__init__" for member in node.body)
    for call_path, call in [] if has_init else program.named(node.name, ast.Call):
        argument = passed(call, list(declared), name)
        if argument is not None and argument in call.args:
            yield Setting(Place(call_path, argument), f"`{name}`", node.name)
    default = declared[name].value
    parsers = (call for parser in _PARSERS for _, call in program.named(parser, ast.Call))
    if any(getattr(given, "id", "") == node.name for call in parsers for given in call.args):
        flag = f"the flag `--{name.replace('_', '-')}`"
        yield Setting(Place(path, default or declared[name]), flag, node.name, is_flag=True)
    elif default is not None:
        yield Setting(Place(path, default), f"the default of `{node.name}.{name}`", node.name)
