"""Run by path in the user's interpreter: loads the tracer alone, and starts its session."""

from __future__ import annotations

import os
import sys

_FOLDER = os.path.dirname(os.path.abspath(__file__))
if __name__ == "__main__" and sys.path and sys.path[0] in (_FOLDER, os.path.realpath(_FOLDER)):
    del sys.path[0]  # before any other import: the tracer's modules must shadow nothing

import importlib.util  # noqa: E402
import json  # noqa: E402
from typing import Any, Callable  # noqa: E402

_PACKAGE = "_shapelint_tracer"


def main() -> None:
    with open(sys.argv[1], "rb") as file:
        orders = json.load(file)
    request = orders["request"]
    _load_package()
    guard = orders["guard"]
    if guard is not None:
        _load("guard.bytecode").reuse_installed()
    if orders.get("warm"):
        _load("warm.server").Server(_load("session").Session, orders, _sender).serve()
        return
    if guard is not None:
        _load("guard").enter_project(request["root"], request["real_root"], **guard)
    session = _load("session").Session(request, _sender(orders["record"]))
    session.install()
    session.run(request)


def _load_package() -> None:
    spec: Any = importlib.util.spec_from_file_location(
        _PACKAGE, os.path.join(_FOLDER, "__init__.py"), submodule_search_locations=[_FOLDER]
    )
    package = sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)


def _load(name: str) -> Any:
    return importlib.import_module(f"{_PACKAGE}.{name}")


def _sender(path: str) -> Callable[[bytes], None]:
    traced_process = os.getpid()
    open_file, replace = open, os.replace  # as they are before anyone wraps them

    def send(data: bytes) -> None:
        """Takes no lock and leaves no half record, so a signal handler or any thread may call."""
        if os.getpid() != traced_process:
            return  # a fork of the program does not speak for it
        draft = f"{path}.{os.urandom(8).hex()}"
        with open_file(draft, "wb") as file:
            file.write(data)
        replace(draft, path)

    return send


if __name__ == "__main__":
    main()
