"""Reads Qt's resource archives."""

import struct
import zlib
from collections.abc import Iterator

import zstandard

_ZLIB, _FOLDER, _ZSTD = 1, 2, 4


def read_archive(archive: bytes) -> dict[str, bytes]:
    """Each file's content, by its path."""
    version, tree, data, names = struct.unpack_from(">4I", archive, 4)
    entry_size = 22 if version >= 2 else 14

    def walk(index: int, parent: str) -> Iterator[tuple[str, bytes]]:
        name_at, flags, children, offset = struct.unpack_from(">IHII", archive, tree + index * entry_size)
        (length,) = struct.unpack_from(">H", archive, names + name_at)
        start = names + name_at + 6
        path = f"{parent}/{archive[start : start + 2 * length].decode('utf-16-be')}" if index else ""
        if flags & _FOLDER:
            for child in range(offset, offset + children):
                yield from walk(child, path)
            return
        (size,) = struct.unpack_from(">I", archive, data + offset)
        content = archive[data + offset + 4 : data + offset + 4 + size]
        if flags & _ZLIB:
            content = zlib.decompress(content[4:])
        elif flags & _ZSTD:
            content = zstandard.decompress(content)
        yield path, content

    return dict(walk(0, ""))
