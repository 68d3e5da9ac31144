import pytest
from support import build_for


@pytest.fixture(scope="session")
def built(tiny, questions, tmp_path_factory):
    """A built folder for each tiny model."""
    root = tmp_path_factory.mktemp("built")
    return {name: build_for(tiny[name], questions, root / name, val=6, test=4) for name in ("llava", "qwen", "plain")}
