"""GCompris's photographs and paintings.

Credits come from the README beside each picture. Debian's `copyright` file describes an older set of pictures
with the same names.
"""

import io
import re
from functools import cache
from pathlib import Path, PurePosixPath

from packages import GCOMPRIS
from PIL import Image, ImageOps
from rcc import read_archive
from records import Credit, Picture

_README_SPELLINGS = {"aulaPalatina.webp": "audaPalatina.webp"}
_PIECE = re.compile(r'"pixmapfile"\s*:\s*"([^"]+\.webp)",\s*"x"\s*:\s*"?([\d.]+)"?,\s*"y"\s*:\s*"?([\d.]+)')


def photograph(downloads: Path, name: str) -> Picture:
    """`name` is the activity and the file's stem, such as `erase/bee`."""
    activity, stem = name.split("/")
    files = _files(downloads, activity)
    path = _find(files, f"{stem}.webp")
    return Picture(_open(files[path]), "photograph", _credit(files, path))


def painting(downloads: Path, name: str, artist: str) -> Picture:
    """`name` is a whole picture in `details`, or a jigsaw's board in `paintings`."""
    activity, stem = name.split("/")
    files = _files(downloads, activity)
    if activity == "details":
        image = _open(files[_find(files, f"{stem}.webp")])
        credit = Credit(artist, "public domain", "GCompris", f"{GCOMPRIS}: {name}")
    else:
        image = _solve_jigsaw(files, _find(files, f"{stem}.qml"))
        author = f"{artist}; reproduction by Nicolas Pioch and Bruno Coudoin"
        credit = Credit(author, "GPL-3.0-or-later", "WebMuseum, http://www.ibiblio.org/wm/", f"{GCOMPRIS}: {name}")
    return Picture(image, "painting", credit)


@cache
def _files(downloads: Path, activity: str) -> dict[str, bytes]:
    (archive,) = GCOMPRIS.unpack(downloads).rglob(f"{activity}.rcc")
    return read_archive(archive.read_bytes())


def _find(files: dict[str, bytes], name: str) -> str:
    paths = [path for path in files if path.endswith(f"/{name}")]
    if len(paths) != 1:
        raise SystemExit(f"GCompris has {len(paths)} files named {name}; check the name in facts/.")
    return paths[0]


def _open(content: bytes) -> Image.Image:
    return Image.open(io.BytesIO(content)).convert("RGBA")


def _solve_jigsaw(files: dict[str, bytes], board: str) -> Image.Image:
    """A board gives each piece's centre as a share of the whole."""
    text = files[board].decode()
    width, height = (int(re.findall(rf'"{side}"\s*:\s*"?(\d+)', text)[0]) for side in ("width", "height"))
    pieces = [(_open(files[_find(files, name)]), float(x), float(y)) for name, x, y in _PIECE.findall(text)]
    whole = Image.new("RGBA", (width, height))
    # The centres are rounded, which leaves gaps of a pixel. Shifted copies underneath fill them.
    for shift in (-1, 1, 0):
        for piece, x, y in pieces:
            corner = round(x * width - piece.width / 2) + shift, round(y * height - piece.height / 2) + shift
            whole.alpha_composite(piece, corner)
    return ImageOps.crop(whole.crop(whole.getbbox()), 3)


def _credit(files: dict[str, bytes], path: str) -> Credit:
    file = PurePosixPath(path)
    readme = next(files[f"{folder}/README"] for folder in file.parents if f"{folder}/README" in files).decode()
    name = _README_SPELLINGS.get(file.name, file.name)
    (entry,) = (entry for entry in re.split(r"\n\s*\n", readme) if re.search(rf"[\s/]{re.escape(name)}", entry))
    (copyright_,) = re.findall(r"Copyright:(.*?)(?=\n\w+:|\Z)", entry, re.S)
    author = "; ".join(
        re.sub(r"^(Copyright |© )?(\d{4},? )*", "", line.strip()) for line in copyright_.strip().split("\n")
    )
    if original := re.search(r"based on .*? by (.+?), license", entry):
        author = f"{original[1]}; adapted by {author}"
    (licence,) = re.findall(r"License: *(.+)", entry)
    licence = "public domain" if licence.lower().startswith("public") else licence.strip().replace(" ", "-")
    (source,) = re.findall(r"https?://\S+", entry)
    return Credit(author, licence, source, f"{GCOMPRIS}: {path.partition('/activities/')[2]}")
