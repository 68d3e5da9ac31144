"""Pictures: where their bytes are, and what a viewer shows of them."""

import base64
import hashlib
import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from vidk_metrics.errors import VidkError, cause

MAX_PIXELS = 80_000_000
_THUMBNAIL = (160, 160)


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


@dataclass(slots=True)
class Picture:
    """A picture that is read only when it is needed."""

    store: ImageStore
    name: str
    _digest: str | None = None

    @classmethod
    def of(cls, image: "str | Path | Image.Image") -> "Picture":
        if not isinstance(image, Image.Image):
            return cls(Folder(Path()), str(image))
        file = io.BytesIO()
        _as_shown(image).save(file, "BMP")
        return cls({"image": file.getvalue()}, "image")

    def exists(self) -> bool:
        return self.name in self.store

    def read(self) -> bytes:
        try:
            return self.store[self.name]
        except (OSError, zipfile.BadZipFile) as error:
            raise VidkError(f'The image "{self.name}" cannot be read ({cause(error)}).') from error

    @property
    def digest(self) -> str:
        """Of the file's bytes: what a question's key is made from."""
        self._digest = self._digest or hashlib.sha256(self.read()).hexdigest()[:24]
        return self._digest

    @property
    def fingerprint(self) -> str:
        """What samples and features are kept under."""
        return self.digest

    def open(self) -> Image.Image:
        # lmms-eval has Pillow fill in the rest of a truncated file, which would make a broken picture a wrong answer.
        lenient, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, False
        try:
            image = Image.open(io.BytesIO(self.read()))
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            return _as_shown(image)
        except Image.DecompressionBombError as error:
            raise VidkError(f'The image "{self.name}" is over the limit of {MAX_PIXELS:,} pixels.') from error
        except UnidentifiedImageError as error:
            raise VidkError(f'The image "{self.name}" is not a picture that Pillow reads.') from error
        except (OSError, ValueError, SyntaxError) as error:
            raise VidkError(f'The image "{self.name}" is broken ({cause(error)}).') from error
        finally:
            ImageFile.LOAD_TRUNCATED_IMAGES = lenient

    def content(self) -> str:
        """A digest of the pixels, which copies share whatever their metadata or lossless format."""
        image = self.open()
        return hashlib.sha256(str(image.size).encode() + image.tobytes()).hexdigest()[:24]

    def thumbnail(self) -> str:
        image = self.open()
        image.thumbnail(_THUMBNAIL)
        return encoded(image, "JPEG", quality=60, optimize=True)


def encoded(image: Image.Image, kind: str, **options: object) -> str:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return base64.b64encode(file.getvalue()).decode()


def _as_shown(image: Image.Image) -> Image.Image:
    """Upright, in 8-bit RGB, on white where it is transparent."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):  # Pillow's conversion clips at 255
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB")
    image.info = {}
    return image
