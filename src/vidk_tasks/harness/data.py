"""Any source that a user can name. Commands and tasks read their data through here."""

from vidk_tasks import sources
from vidk_tasks.settings import DataSettings
from vidk_tasks.sources.questions import Source


def read_source(data: DataSettings, infoseek_split: str = "val") -> Source:
    return sources.read(data, infoseek_split)
