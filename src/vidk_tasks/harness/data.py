"""Any source that a user can name. Commands and tasks read their data through here."""

from vidk_tasks import sources
from vidk_tasks.settings import DataSettings
from vidk_tasks.sources.questions import Source
from vidk_tasks.sources.readers import Reader
from vidk_tasks.sources.request import Request


def read_source(data: DataSettings, infoseek_split: str = "val") -> Source:
    task = Reader("an lmms-eval task", lambda request: request.source.startswith("task:"), _read_task, ("split",))
    return sources.read(data, infoseek_split, first=(task,))


def _read_task(request: Request) -> Source:
    from vidk_tasks.harness import task_source  # lmms-eval takes seconds to import

    return task_source.read(request)
