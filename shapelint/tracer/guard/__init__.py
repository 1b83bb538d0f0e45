"""The part of the guard that lives in the traced interpreter. The worker raises the kernel's."""

from __future__ import annotations

import os
import sys


def enter_project(root: str, real_root: str, tier: str, writable: list[str]) -> None:
    """The first of the `writable` folders is the scratch folder."""
    if tier == "namespaces":
        return

    from . import audit, copied_project, native_writers, shared_memory
    from .boundary import Boundary

    boundary = Boundary(writable, real_root, root)
    if tier == "landlock":
        audit.install(audit.beside_landlock(boundary))
    else:
        audit.install(audit.alone(boundary))
        native_writers.wrap(boundary)
        shared_memory.keep_in(os.path.join(writable[0], "shm"))
    if sys.flags.no_site:  # put off until now, so that `.pth` files are guarded too
        import site

        site.main()
    copied_project.redirect_imports(real_root, root)
