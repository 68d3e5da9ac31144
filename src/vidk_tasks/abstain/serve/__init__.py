"""`vidk serve`: an OpenAI-compatible server that abstains."""

import ipaddress
import signal
import socket

import uvicorn
from fastapi import FastAPI

from vidk_metrics.errors import VidkError, cause


def bind(host: str, port: int, has_key: bool) -> socket.socket:
    """Before the model loads, so that a taken port is found at once. Port 0 lets the system choose."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not has_key and not ipaddress.ip_address(address[0]).is_loopback:
            raise VidkError(f"Others can reach {host}, so the server needs a key; set VIDK_API_KEY or --api-key.")
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        raise VidkError(f"Cannot listen on {host}, port {port} ({cause(error)}).") from error
    return listener


def run(app: FastAPI, listener: socket.socket, name: str) -> None:
    """Until SIGINT or SIGTERM, and then until the requests in flight are answered."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False))
    for stop in (signal.SIGINT, signal.SIGTERM):  # uvicorn hands the signal on once it has finished
        signal.signal(stop, lambda *_: setattr(server, "should_exit", True))
    listener.listen()
    host, port = listener.getsockname()[:2]
    print(f"Serving {name} at http://{f'[{host}]' if ':' in host else host}:{port}/v1", flush=True)
    server.run(sockets=[listener])
