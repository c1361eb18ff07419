"""Sending answers that are large, or may fail after they have begun."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from kg import KgError

_HELD_BACK = 8_000_000  # an answer up to this size is sent whole, so that a failure still gets its own status
_WATCH_AFTER = 0.1  # seconds; quicker answers are not worth watching for a client that has left


class CutOffError(Exception):
    """Makes the server drop the connection, so that no client takes what it has received for the whole."""


class JobResponse(Response):
    """What a worker's job streams: its media type, then its bytes. The job is stopped if the client leaves."""

    def __init__(self, pieces: AsyncGenerator[Any], headers: Mapping[str, str]) -> None:
        self._pieces = pieces
        self._headers_given = headers
        self._has_begun = False
        self.background = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        task, watchers, left = asyncio.current_task(), [], False
        assert task

        async def stop_on_leaving() -> None:
            nonlocal left
            while (await receive())["type"] != "http.disconnect":
                pass
            left = task.cancel()

        loop = asyncio.get_running_loop()
        timer = loop.call_later(_WATCH_AFTER, lambda: watchers.append(loop.create_task(stop_on_leaving())))
        try:
            async with aclosing(self._pieces):
                await self._send(scope, receive, send)
        except asyncio.CancelledError:
            if not left or task.uncancel():
                raise
            if not self._has_begun:
                await Response(status_code=499)(scope, receive, send)
        finally:
            timer.cancel()
            for watcher in watchers:
                watcher.cancel()

    async def _send(self, scope: Scope, receive: Receive, send: Send) -> None:
        media_type, held, size = await anext(self._pieces), [], 0
        async for piece in self._pieces:
            held.append(piece)
            size += len(piece)
            if size > _HELD_BACK and scope["http_version"] != "1.0":  # which cannot mark an answer as cut off
                break
        else:
            self._has_begun = True
            return await Response(b"".join(held), 200, self._headers_given, media_type)(scope, receive, send)
        self._has_begun = True
        start = StreamingResponse(iter(()), 200, self._headers_given, media_type)
        await send({"type": "http.response.start", "status": 200, "headers": start.raw_headers})
        for piece in held:
            await send(_body(piece))
        try:
            async for piece in self._pieces:
                await send(_body(piece))
        except KgError as error:
            await send(_body(f'\n"error: this answer is incomplete: {error}\n'.encode()))
            raise CutOffError from error
        return await send({"type": "http.response.body"})


def _body(piece: bytes) -> dict[str, Any]:
    return {"type": "http.response.body", "body": piece, "more_body": True}


def download(write: Callable[[Path], object], media_type: str, headers: Mapping[str, str] | None = None) -> Response:
    """A document that is written to a temporary file first, so that a failure still gets its own status."""
    folder = TemporaryDirectory(prefix="ontoloom-")
    write(file := Path(folder.name, "document"))
    return FileResponse(file, 200, headers, media_type, BackgroundTask(folder.cleanup))
