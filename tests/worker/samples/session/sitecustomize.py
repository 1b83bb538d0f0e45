"""Stands in for the tracer's session: runs the request's code, with `request` and `send` in scope."""

import importlib
import json
import sys
import types


class Session:
    def __init__(self, request, send):
        self._send = send

    @property
    def reads(self):
        return importlib.import_module("_shapelint_tracer.dry_run.reads").Reads("", "")

    def install(self):
        pass

    def run(self, request):
        def report(value):
            self._send(json.dumps(value).encode())

        exec(request["code"], {"request": request, "send": self._send, "report": report})


sys.modules["_shapelint_tracer.session"] = types.SimpleNamespace(Session=Session, __spec__=None)
