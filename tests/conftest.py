import os
from pathlib import Path

import pytest
import random_models
from hypothesis import settings
from support import write_questions

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

DATA = os.environ.get("VIDK_TEST_DATA")
for name in set(os.environ) - {"VIDK_TEST_DATA"}:  # the workers read that one from here
    if name.startswith(("VIDK_", "OPENAI_")):
        del os.environ[name]
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["COLUMNS"] = "200"  # or tables wrap to the terminal that runs the tests


@pytest.fixture(scope="session", autouse=True)
def _cache_of_shared_fixtures(tmp_path_factory):
    os.environ["VIDK_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def data():
    """Samples of published data sets, which are not ours to ship."""
    if not DATA:
        pytest.skip("VIDK_TEST_DATA is not set")
    return Path(DATA)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Folders of tiny random models. `other` is LLaVA with other weights, and `plain` has no fast path."""
    root = tmp_path_factory.mktemp("models")
    folders = {
        "llava": random_models.llava(root / "llava"),
        "other": random_models.llava(root / "other", seed=1),
        "qwen": random_models.qwen(root / "qwen"),
        "plain": random_models.llava(root / "plain", tiled=True),
    }
    return {name: str(folder) for name, folder in folders.items()}


@pytest.fixture(scope="session")
def questions(tmp_path_factory):
    return write_questions(tmp_path_factory.mktemp("questions"), 24)
