import os
from functools import partial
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


_TINY = {
    "llava": random_models.llava,
    "other": partial(random_models.llava, seed=1),
    "llava_next": partial(random_models.llava, tiled=True),
    "onevision": random_models.onevision,
    "qwen": random_models.qwen,
    "qwen3": partial(random_models.qwen, version="3"),
    "qwen_uncapped": partial(random_models.qwen, most_pixels=16384 * 28 * 28),
    "thinker": partial(random_models.qwen, version="3", thinks=True),
    "internvl": random_models.internvl,
    "smolvlm2": random_models.smolvlm2,
    "plain": random_models.gemma,
}


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Folders of tiny random models, made when first used. `other` is LLaVA with other weights, and `plain` is Gemma 3,
    which has no fast path."""
    root = tmp_path_factory.mktemp("models")

    class Folders(dict):
        def __missing__(self, name):
            return self.setdefault(name, str(_TINY[name](root / name)))

    return Folders()


@pytest.fixture(scope="session")
def questions(tmp_path_factory):
    return write_questions(tmp_path_factory.mktemp("questions"), 24)
