"""The warm tracer: a process that has imported libraries, and forks once for each trace.

`server.py` is its loop. It imports through `libraries.py`, and each fork gets those modules back
from `lending.py` as its program asks for them, or gives up where a cold trace might differ.
"""
