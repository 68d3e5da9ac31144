"""The server's routes, and the limits on what it takes in."""

import asyncio
import hmac
from typing import Any, NamedTuple

from fastapi import Depends, FastAPI, Request, Response
from starlette.requests import ClientDisconnect

from vidk_tasks.abstain.serve import responses
from vidk_tasks.abstain.serve.requests import Refused, parse
from vidk_tasks.abstain.serve.service import Service


class Limits(NamedTuple):
    queue: int
    """Requests that are being read, waiting or answered."""
    body_bytes: int
    pixels: int


def make_app(service: Service, api_key: str | None, limits: Limits) -> FastAPI:
    app, in_flight = FastAPI(openapi_url=None), 0
    app.add_exception_handler(Refused, lambda _, refused: responses.error(refused))

    async def check_key(request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if api_key and not (scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), api_key.encode())):
            raise Refused(401, "The API key is missing or wrong.")

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/v1/models", dependencies=[Depends(check_key)])
    async def models() -> dict[str, Any]:
        return {"object": "list", "data": [{"id": service.name, "object": "model", "created": 0, "owned_by": "vidk"}]}

    @app.post("/v1/chat/completions", dependencies=[Depends(check_key)])
    async def chat_completions(request: Request) -> Response:
        nonlocal in_flight
        if in_flight >= limits.queue:
            raise Refused(429, f"The queue of {limits.queue} requests is full; try again.")
        in_flight += 1
        try:
            body, chat = await asyncio.to_thread(parse, await _read(request, limits.body_bytes), limits.pixels)
            return responses.completion(body, await service.complete(body, chat), service.name)
        finally:
            in_flight -= 1

    return app


async def _read(request: Request, limit: int) -> bytes:
    """A client that stalls must not hold its place in the queue for ever."""
    raw = bytearray()
    try:
        async with asyncio.timeout(120):
            async for chunk in request.stream():
                raw += chunk
                if len(raw) > limit:
                    raise Refused(413, f"The body is over the limit of {limit / 2**20:g} MB.")
    except (TimeoutError, ClientDisconnect):
        raise Refused(408, "The body did not arrive in full.") from None
    return bytes(raw)
