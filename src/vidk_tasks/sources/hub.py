"""Data sets in the hub's layout: by id, or as a local copy."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vidk_metrics.errors import VidkError, cause


class Split:
    """One split, and the store of its `image` column by row number."""

    def __init__(self, repository: str, split: str, config: str | None = None) -> None:
        import datasets

        self._name = f"{repository} ({split})"
        try:
            if config and config not in datasets.get_dataset_config_names(repository):
                config = None
            files = datasets.load_dataset_builder(repository, config).config.data_files
            split = "validation" if split == "val" and split not in files else split
            if split not in files:
                raise VidkError(f'{repository} has no "{split}" split; it has {", ".join(map(str, files))}.')
            # With `split=` alone, load_dataset downloads every split.
            table = datasets.load_dataset(
                repository, config, data_files={split: files[split]}, split=split, verification_mode="no_checks"
            ).cast_column("image", datasets.Image(decode=False))
        except VidkError:
            raise
        except Exception as error:
            raise VidkError(f"Cannot load {repository} as a folder or a hub data set ({cause(error)}).") from error
        self._images, self._rest = table.select_columns("image"), table.remove_columns("image")

    def __str__(self) -> str:
        return self._name

    def __contains__(self, name: str) -> bool:
        return self._images.data["image"][int(name)].is_valid

    def __getitem__(self, name: str) -> bytes:
        image = self._images[int(name)]["image"]
        return image["bytes"] or Path(image["path"]).read_bytes()

    def rows(self) -> Iterator[tuple[str, dict[str, Any]]]:
        return ((str(number), row) for number, row in enumerate(self._rest))


def download(repository: str, name: str) -> Path:
    """One file of a data set."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, name, repo_type="dataset"))
    except Exception as error:
        raise VidkError(f"Cannot get {name} from {repository}, as a folder or a hub id ({cause(error)}).") from error
