"""The server's end of the process in `trace_process.py`."""

import asyncio
import pickle
from collections.abc import AsyncGenerator
from contextlib import suppress

from shapelint.server import trace_process
from shapelint.server.trace_process import Event, Refused, Request


class TraceConnection:
    """Starts the process for the first request, and again if it has ended."""

    def __init__(self) -> None:
        self._outgoing: asyncio.Queue[Request | None] = asyncio.Queue()
        self._incoming: dict[int, asyncio.Queue[Event | None]] = {}  # by the request's number
        self._task: asyncio.Task[None] | None = None

    async def events(self, request: Request) -> AsyncGenerator[Event]:
        """Closing this early cancels the request."""
        if self._task is None or self._task.done():
            self._outgoing = asyncio.Queue()
            self._task = asyncio.create_task(self._talk())
        incoming = self._incoming[request.number] = asyncio.Queue()
        self._outgoing.put_nowait(request)
        try:
            while (event := await incoming.get()) is not None:
                yield event
        finally:
            del self._incoming[request.number]
            if not self._incoming:  # or a later request has cancelled this one, and must go on
                self._outgoing.put_nowait(None)

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    async def _talk(self) -> None:
        pipe = asyncio.subprocess.PIPE
        command = trace_process.COMMAND
        process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
        assert process.stdin and process.stdout
        writing = asyncio.create_task(self._write(process.stdin))
        try:
            with suppress(asyncio.IncompleteReadError):
                await self._read(process.stdout)
            reason = f"the tracing process ended with status {await process.wait()}"
            for incoming in self._incoming.values():
                incoming.put_nowait(Refused(f"{reason}; see the server's log"))
                incoming.put_nowait(None)
        finally:
            writing.cancel()
            process.stdin.close()

    async def _write(self, stream: asyncio.StreamWriter) -> None:
        while True:
            stream.write(pickle.dumps(await self._outgoing.get()))

    async def _read(self, stream: asyncio.StreamReader) -> None:
        while True:
            header = await stream.readexactly(trace_process.HEADER_BYTES)
            number, event = pickle.loads(await stream.readexactly(int.from_bytes(header)))
            if number in self._incoming:
                self._incoming[number].put_nowait(event)
