"""Keeps interpreters that have imported libraries, and has each dry trace forked from one.

`pool.py` chooses among them in our own process. Each has a `keeper.py` process, which guards it
as a cold trace is guarded. Their other end is `shapelint.tracer.warm`.
"""
