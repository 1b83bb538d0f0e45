"""Starts, guards, limits and ends the tracer. Never interprets a record."""

from shapelint.worker.guarded import best_tier, run_guarded
from shapelint.worker.job import Job, Outcome, Tier
from shapelint.worker.unguarded import run_unguarded
from shapelint.worker.warm.pool import keeping_warm

__all__ = ["Job", "Outcome", "Tier", "best_tier", "keeping_warm", "run_guarded", "run_unguarded"]
