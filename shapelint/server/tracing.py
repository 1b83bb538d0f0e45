"""Decides when the user's code may run: on request, and after a save once asked or turned on."""

from collections.abc import Callable
from pathlib import Path

from shapelint.errors import UserError
from shapelint.results import Chosen
from shapelint.server.checks import Check
from shapelint.server.documents import Documents
from shapelint.server.editor import Editor
from shapelint.server.lenses import label
from shapelint.server.runner import Runner
from shapelint.server.settings import Settings
from shapelint.server.trace import Trace


class Tracing:
    def __init__(
        self,
        editor: Editor,
        documents: Documents,
        settings: Settings,
        on_change: Callable[[], None],
    ) -> None:
        self.is_allowed = settings.tracing != "off"
        self._editor = editor
        self._documents = documents
        self._settings = settings
        self._on_change = on_change
        self._runners: dict[Path, Runner] = {}
        self._stopped: set[Path] = set()

    @property
    def traces(self) -> list[Trace]:
        return [trace for runner in self._runners.values() for trace in runner.traces.values()]

    def runner(self, check: Check) -> Runner:
        root = check.root
        if root not in self._runners:
            self._runners[root] = Runner(root, self._editor, self._documents, self._on_change)
        return self._runners[root]

    def request(self, check: Check, name: str = "") -> None:
        """Trace the entry called `name`, else the file's own entries, else the project's."""
        if not self.is_allowed:
            raise UserError("tracing is off, in the settings or because the folder is not trusted")
        if check.workspace is None:
            raise UserError(check.problem or f"`{check.path.name}` is excluded")
        runner = self.runner(check)
        if name:
            known = (*check.entries, *runner.traces)
            entry = next((entry for entry in known if label(entry) == name), None)
            if entry is None:
                raise UserError(f"`{name}` is no longer an entry")
            runner.ask([entry])
        elif check.entries:
            runner.ask(check.entries)
        else:
            runner.folder = self._project_folder(check) or check.root
            for trace in runner.traces.values():
                trace.is_due = True
        self._stopped.discard(runner.root)
        self._start(runner, check, requested=True)

    def after_save(self, check: Check) -> None:
        runner = self.runner(check)
        if self._settings.tracing == "on-save" and runner.root not in self._stopped:
            runner.folder = runner.folder or self._project_folder(check)
        for trace in runner.traces.values():
            trace.note_save(check.path)
        self._start(runner, check)

    def stop(self, check: Check) -> None:
        """Forget the project's traces, and start no more until asked."""
        self.runner(check).close()
        del self._runners[check.root]
        self._stopped.add(check.root)
        self._on_change()

    def close(self) -> None:
        for runner in self._runners.values():
            runner.close()

    def _project_folder(self, check: Check) -> Path | None:
        """As much of the file's project as the editor has open."""
        folder = self._documents.folder(check.path)
        return folder and max(folder, check.root, key=lambda each: len(each.parts))

    def _start(self, runner: Runner, check: Check, *, requested: bool = False) -> None:
        if check.workspace:
            declared = check.workspace.config.entries
            runner.asked = [
                entry
                for entry in runner.asked
                if entry.chosen is not Chosen.DECLARED or entry in declared
            ]
            runner.start(self._settings.options(check.path), requested=requested)
