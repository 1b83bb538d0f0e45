"""A key for an object by its identity, for tables that are read at each operation.

`id` raises an audit event, and takes ten times as long once a dry trace has added an audit hook.
The default hash is the same address, rotated. Never mix the two in one table.
"""

from __future__ import annotations

from typing import Any, Callable

identity: Callable[[Any], int] = object.__hash__
