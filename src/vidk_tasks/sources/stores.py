"""Where the bytes of pictures are."""

import zipfile
from pathlib import Path
from typing import Protocol

from vidk_metrics.errors import VidkError


class ImageStore(Protocol):
    """Image files by name. `str(store)` says where they are."""

    def __contains__(self, name: str) -> bool: ...

    def __getitem__(self, name: str) -> bytes: ...


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def __str__(self) -> str:
        return str(self.root.resolve())

    def __contains__(self, name: str) -> bool:
        return any(path.is_file() for path in self.places(name))

    def __getitem__(self, name: str) -> bytes:
        places = self.places(name)
        return next((path for path in places if path.is_file()), places[0]).read_bytes()

    def places(self, name: str) -> list[Path]:
        return [self.root / name, self.root / name.replace("\\", "/")]


class Archive:
    """The pictures in a zip file, at any depth."""

    def __init__(self, path: Path) -> None:
        try:
            self._zip = zipfile.ZipFile(path)
        except zipfile.BadZipFile as error:
            raise VidkError(f"{path} is not a whole zip file; download it again.") from error
        self._members = {member.rpartition("/")[2]: member for member in self._zip.namelist()}

    def __str__(self) -> str:
        return str(self._zip.filename)

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def __getitem__(self, name: str) -> bytes:
        return self._zip.read(self._members[name])
