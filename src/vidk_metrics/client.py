"""The OpenAI client, as the judge and the server engine use it."""

import os

import openai

from vidk_metrics.errors import VidkError, cause

TIMEOUT = 120.0
RETRIES = 4


def connect(endpoint: str | None = None) -> openai.OpenAI:
    """By default at `OPENAI_BASE_URL`. A local server needs no key, but the client insists on one."""
    endpoint = endpoint or os.environ.get("OPENAI_BASE_URL")
    key = os.environ.get("OPENAI_API_KEY") or ("none" if endpoint else None)
    if key is None:
        raise VidkError('The judge is "rules" or a served model; for a model set OPENAI_BASE_URL or OPENAI_API_KEY.')
    timeout = float(os.environ.get("VIDK_TIMEOUT") or TIMEOUT)
    return openai.OpenAI(base_url=endpoint, api_key=key, timeout=timeout, max_retries=RETRIES)


def stop_if_hopeless(error: Exception, client: openai.OpenAI, model: str) -> None:
    """Raise for a failure that every other request would meet too."""
    if isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError):
        raise VidkError(f"{client.base_url} refused the key (HTTP {error.status_code}); check OPENAI_API_KEY.")
    if isinstance(error, openai.NotFoundError):
        raise VidkError(f'{client.base_url} does not serve "{model}" ({cause(error)}).')
