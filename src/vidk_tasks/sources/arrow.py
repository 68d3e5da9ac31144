"""The rows of a `datasets.Dataset`. Its pictures stay in its files until they are asked for."""

from collections.abc import Iterator
from itertools import repeat
from pathlib import Path
from typing import Any

from vidk_metrics.tables import Columns, Fields, named_rows
from vidk_metrics.tables.arrow import BATCH_ROWS, numbered, plain_rows
from vidk_tasks.sources import files
from vidk_tasks.sources.images import Picture
from vidk_tasks.sources.questions import Source
from vidk_tasks.sources.request import Request


class Column:
    """The store of a column of pictures, by the names that `name_of` gives."""

    def __init__(self, dataset: Any, column: str) -> None:
        self._table, self._column = dataset.select_columns(column).with_format("arrow"), column

    def __str__(self) -> str:
        return f'the column "{self._column}"'

    def __contains__(self, name: str) -> bool:
        return True

    def __getitem__(self, name: str) -> bytes:
        cell = self._table[index_of(name)][self._column][0].as_py()
        return cell["bytes"] if isinstance(cell, dict) else cell

    def cells(self) -> Iterator[Picture | str | None]:
        """A picture where the table has the bytes, else the path that it has instead, if any."""
        import pyarrow.compute as pc
        from pyarrow import types

        index = 0
        for batch in self._table.iter(BATCH_ROWS):
            cells, paths = batch[self._column], repeat(None)
            if types.is_struct(cells.type):
                cells, paths = pc.struct_field(cells, "bytes"), pc.struct_field(cells, "path").to_pylist()
            for embedded, path in zip(cells.is_valid().to_pylist(), paths, strict=False):
                yield Picture(self, name_of(index)) if embedded else path
                index += 1


def name_of(index: int) -> str:
    return f"row-{index + 1}"


def index_of(name: str) -> int:
    return int(name.removeprefix("row-")) - 1


def picture_columns(dataset: Any) -> list[str]:
    from pyarrow import types

    def holds_bytes(kind: Any) -> bool:
        if types.is_struct(kind):
            return sorted(field.name for field in kind) == ["bytes", "path"]
        return types.is_binary(kind) or types.is_large_binary(kind)

    return [field.name for field in dataset.features.arrow_schema if holds_bytes(field.type)]


def rows(dataset: Any) -> Iterator[Fields]:
    pictures = {column: Column(dataset, column).cells() for column in picture_columns(dataset)}
    rest = dataset.remove_columns(list(pictures)).with_format("arrow")
    others = plain_rows(rest.iter(BATCH_ROWS), rest.features.arrow_schema) if rest.column_names else repeat({})
    columns = dataset.column_names
    for _, row in zip(range(len(dataset)), others, strict=False):
        yield {column: next(pictures[column]) if column in pictures else row[column] for column in columns}


def read(name: str, dataset: Any, request: Request, folder: Path) -> Source:
    named = named_rows(name, numbered(rows(dataset)), Columns(files.REQUIRED, request.columns))
    return files.from_rows(name, named, request, folder)
