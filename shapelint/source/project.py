"""The project as rules see it."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path

from shapelint.source.facts import (
    Assignment,
    Creation,
    Facts,
    LibraryCall,
    ModuleClass,
    Mutation,
    Place,
    UnboundUse,
)
from shapelint.source.index import File, Index
from shapelint.source.outline import imports_jax
from shapelint.source.resources import room_for_trees

_FILES_PER_TASK = 24
_index_of_worker: Index


class Project:
    """Facts about the files being checked. One line may have several, one for each way to it."""

    def __init__(
        self,
        index: Index,
        files: Sequence[File],
        facts: Mapping[str, Facts],
        versions: Mapping[str, str],
    ) -> None:
        self.index = index
        self.files = files
        self._problems = {path: each.problem for path, each in facts.items() if each.problem}
        partly = {file.path: _say_refused(file) for file in files if file.outline.refused_cells}
        self.unreadable = sorted((partly | self._problems).items())
        self.partly_read = partly.keys() - self._problems.keys()
        self._facts = list(facts.values())
        self._paths = {file.path for file in files}
        self._versions = {name.lower().replace("_", "-"): each for name, each in versions.items()}

    def version(self, distribution: str) -> tuple[int, ...]:
        """The release installed in the project's environment. Empty if it is not known."""
        from packaging.version import InvalidVersion, Version

        try:
            return Version(self._versions.get(distribution, "")).release
        except InvalidVersion:
            return ()

    @cached_property
    def unreadable_with_jax(self) -> tuple[str, ...]:
        """The paths in `unreadable` whose unread part imports JAX, a framework or model code."""
        return tuple(path for path, _ in self.unreadable if self._hides_jax(self.index.file(path)))

    def _hides_jax(self, file: File) -> bool:
        if file.path in self._problems:
            return self.index.matters(file) or file.may_import_jax()
        return any(imports_jax(cell.encode()) for cell in file.text.refused_cells.values())

    @cached_property
    def module_classes(self) -> list[ModuleClass]:
        return [cls for facts in self._facts for cls in facts.classes]

    @cached_property
    def classes_by_key(self) -> dict[str, ModuleClass]:
        return {cls.key: cls for cls in self.module_classes}

    @cached_property
    def scopes(self) -> list[list[Creation]]:
        """What each module object makes, in order."""
        grouped: dict[tuple[int, int], list[Creation]] = {}
        for number, facts in enumerate(self._facts):
            for creation in facts.creations:
                if creation.parent and creation.span.path in self._paths:
                    grouped.setdefault((number, creation.parent), []).append(creation)
        return list(grouped.values())

    @cached_property
    def creations(self) -> list[Creation]:
        return [x for facts in self._facts for x in facts.creations if x.span.path in self._paths]

    @cached_property
    def assignments(self) -> list[Assignment]:
        return [x for facts in self._facts for x in facts.assignments if x.span.path in self._paths]

    @cached_property
    def mutations(self) -> list[Mutation]:
        return [x for facts in self._facts for x in facts.mutations if x.span.path in self._paths]

    @cached_property
    def unbound_uses(self) -> list[UnboundUse]:
        uses = (use for facts in self._facts for use in facts.unbound_uses)
        return [use for use in uses if use.span.path in self._paths]

    @cached_property
    def calls(self) -> list[LibraryCall]:
        return [x for facts in self._facts for x in facts.calls if x.span.path in self._paths]

    def is_base_only(self, key: str) -> bool:
        """Whether the class is extended in the project, and never seen to be built itself."""
        return key in self._extended and key not in self._built

    def heirs(self, key: str) -> list[ModuleClass]:
        """The classes that extend this one, directly or not."""
        return [cls for cls in self.module_classes if key in cls.ancestors]

    def mentions(self, word: str) -> bool:
        """Whether the code of any file holds it, in either case."""
        readable = (file for file in self.files if not file.outline.problem)
        return any(word.lower() in file.text.code.lower() for file in readable)

    def is_entered(self, place: Place) -> bool:
        """Whether the method at `place` is called from outside its module, as opposed to by it."""
        name = place.method.name if place.method else ""
        return place.entered or (place.owner, name) in self._entered

    @cached_property
    def _extended(self) -> set[str]:
        return {key for cls in self.module_classes for key in cls.ancestors}

    @cached_property
    def _built(self) -> set[str]:
        return {key for facts in self._facts for key in facts.built}

    @cached_property
    def _entered(self) -> set[tuple[str, str]]:
        return {pair for facts in self._facts for pair in facts.entered}


def _say_refused(file: File) -> str:
    cells = ", ".join(f"cell {number}" for number in file.outline.refused_cells)
    return f"syntax error in {cells}; its other cells were checked"


def load_project(
    files: Sequence[Path],
    root: Path,
    *,
    versions: Mapping[str, str],
    cache_dir: Path | None = None,
    unsaved: Mapping[Path, str] = {},
    jobs: int = 1,
) -> Project:
    """Read `files`, and as much of the rest of the project as they lead to."""
    index = Index(root, cache_dir, unsaved)
    chosen = [index.file(path) for path in dict.fromkeys(map(os.path.abspath, files))]
    facts: dict[str, Facts] = {}
    stale = []
    with room_for_trees():
        for file in chosen:
            if file.outline.problem:
                facts[file.path] = Facts(problem=file.outline.problem)
            elif index.matters(file):
                cached = index.cache.get(Facts, file.path, index.fingerprint(file))
                if cached and _is_current(index, cached):
                    facts[file.path] = cached
                else:
                    stale.append(file.path)
        if jobs > 1 and len(stale) > _FILES_PER_TASK:
            facts |= _survey_in_parallel(index, stale, jobs)
        else:
            facts |= _survey(index, stale)
    index.cache.save_outlines()
    return Project(index, chosen, dict(sorted(facts.items())), versions)


def _is_current(index: Index, facts: Facts) -> bool:
    return all(index.find(*lookup) == path for lookup, path in facts.imports.items()) and all(
        index.fingerprint(index.file(path)) == state for path, state in facts.consulted.items()
    )


def _survey(index: Index, paths: Sequence[str]) -> dict[str, Facts]:
    found = {}
    for path in paths:
        from shapelint.source.walk.survey import survey

        file = index.file(path)
        found[path] = survey(index, file)
        index.cache.put(path, index.fingerprint(file), found[path], on_disk=file.saved)
    return found


def _survey_in_parallel(index: Index, paths: Sequence[str], jobs: int) -> dict[str, Facts]:
    from concurrent.futures import ProcessPoolExecutor

    import_module("shapelint.source.parsing.parse")  # once, and not in each process
    # Neighbours import the same files, so each process takes a long run of them.
    size = max(_FILES_PER_TASK, len(paths) // (4 * jobs))
    tasks = [paths[at : at + size] for at in range(0, len(paths), size)]
    with ProcessPoolExecutor(min(jobs, len(tasks)), None, _begin, (index,)) as pool:
        return {path: facts for result in pool.map(_task, tasks) for path, facts in result.items()}


def _begin(index: Index) -> None:
    global _index_of_worker
    _index_of_worker = index


def _task(paths: Sequence[str]) -> dict[str, Facts]:
    with room_for_trees():
        return _survey(_index_of_worker, paths)
