"""Commands that probe a model: `probe` and `build`, and `cache` for what they leave."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from vidk_tasks.cli import options as o

if TYPE_CHECKING:
    from vidk_tasks.engines import Engine
    from vidk_tasks.labels.probe import ProbeSettings
    from vidk_tasks.sources.questions import Source

_SPLITS, _SELECT = "Splits", "Selector"
Out = Annotated[Path, Option(help="The folder to write.")]
Size = Annotated[int | None, Option(min=0, help="Rows. Default: 20,000, 1,000, 3,000.", rich_help_panel=_SPLITS)]


class Chosen(StrEnum):
    sample = "sample"
    gold = "gold"


def probe(
    source: o.SourceName,
    out: Out,
    model: o.Model = None,
    endpoint: o.Endpoint = None,
    revision: o.Revision = None,
    weights: o.Weights = None,
    device: o.Device = None,
    dtype: o.Dtype = None,
    batch_size: o.BatchSize = 16,
    image_splitting: o.Splitting = None,
    samples: o.Samples = 10,
    tau: o.Tau = 0.7,
    suffix: o.Suffix = None,
    max_new_tokens: o.MaxNewTokens = None,
    judge: o.JudgeName = None,
    split: o.Split = None,
    images: o.Images = None,
    skip_missing: o.SkipMissing = False,
    limit: o.Limit = None,
    seed: o.Seed = 1234,
    as_json: o.Json = False,
) -> None:
    """Label questions Known or Unknown. The folder serves as VIDK_LABELS."""
    from vidk_metrics.errors import VidkError, warn
    from vidk_metrics.judge import load_judge
    from vidk_metrics.storage import check_writable
    from vidk_tasks import parallel
    from vidk_tasks.labels.pinned import write_probed
    from vidk_tasks.labels.probe import Prober
    from vidk_tasks.sources.manifest import is_built

    settings = _settings(samples, tau, seed, suffix, max_new_tokens)
    found = _source(source, split, images, skip_missing, limit, seed, "val")
    found.check(found.questions)
    if is_built(out):
        raise VidkError(f"{out} is a built folder; choose another --out.")
    check_writable(out)
    engine = _engine(model, endpoint, revision, weights, device, dtype, batch_size, image_splitting)
    prober = Prober(engine, load_judge(judge), settings)
    labelled = list(zip(found.questions, prober(found.questions), strict=True))
    for note in (notes := prober.review()):
        warn(note)
    if parallel.rank() == 0:
        record = write_probed(out, labelled, prober.source, found.name, found.notes + notes)
        if as_json:
            return o.print_json({"known_rate": record.known / record.rows, **record.model_dump(mode="json")})
        print(f"{record.known:,} of {record.rows:,} questions are Known to {record.labels.model.name}.")
        print(f"The labels and their samples are in {out}.")


def build(
    source: o.SourceName,
    out: Out,
    model: o.Model = None,
    known_share: Annotated[
        str, Option(help="Each split's share of Known, or `natural` for any.", rich_help_panel=_SPLITS)
    ] = "0.6",
    train: Size = None,
    val: Size = None,
    test: Size = None,
    chosen: Annotated[
        Chosen, Option(help="What answers a Known row: the model's words or the gold's.", rich_help_panel=_SPLITS)
    ] = Chosen.sample,
    selector: Annotated[
        str | None, Option(help="A VLM that picks the rows worth asking.", rich_help_panel=_SELECT)
    ] = None,
    selector_endpoint: Annotated[
        str | None, Option(help="Its OpenAI-compatible URL, if it is served.", rich_help_panel=_SELECT)
    ] = None,
    endpoint: o.Endpoint = None,
    revision: o.Revision = None,
    weights: o.Weights = None,
    device: o.Device = None,
    dtype: o.Dtype = None,
    batch_size: o.BatchSize = 16,
    image_splitting: o.Splitting = None,
    samples: o.Samples = 10,
    tau: o.Tau = 0.7,
    suffix: o.Suffix = None,
    max_new_tokens: o.MaxNewTokens = None,
    judge: o.JudgeName = None,
    split: o.Split = None,
    images: o.Images = None,
    skip_missing: o.SkipMissing = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a folder built with other settings.")] = False,
    limit: o.Limit = None,
    seed: o.Seed = 1234,
    as_json: o.Json = False,
) -> None:
    """Build a model's own Visual-Idk data set: select, probe, split, pair. Run it again to resume."""
    from vidk_metrics.judge import load_judge
    from vidk_metrics.terminal import show_table
    from vidk_tasks import build as builder
    from vidk_tasks import parallel
    from vidk_tasks.build.settings import BuildSettings

    if selector_endpoint and not selector:
        raise BadParameter("needs --selector, the name that it serves.", param_hint="--selector-endpoint")
    settings = BuildSettings.model_validate(
        {
            "probe": _settings(samples, tau, seed, suffix, max_new_tokens),
            "known_share": None if known_share.lower() == "natural" else known_share,
            **{"train": train, "val": val, "test": test, "chosen": chosen.value},
        }
    )
    found = _source(source, split, images, skip_missing, limit, seed, "train")
    engine = _engine(model, endpoint, revision, weights, device, dtype, batch_size, image_splitting)
    picker = _engine(selector, selector_endpoint, None, None, device, dtype, batch_size, None) if selector else None
    manifest = builder.build(found, out, engine, load_judge(judge), settings, picker, overwrite)
    if parallel.rank() == 0:
        if as_json:
            return o.print_json(manifest.model_dump(mode="json"))
        counts = [[name, *map(str, (s.rows, s.known, s.pairs, s.unseen))] for name, s in manifest.splits.items()]
        show_table(["Split", "Rows", "Known", "Pairs", "Of unseen entities"], counts)
        print(f"{out} is built for {manifest.model.name}; its README.md describes it.")


def cache(
    clear: Annotated[
        bool, Option("--clear", "--clear-features", help="Remove the image features. Labels are kept.")
    ] = False,
    as_json: o.Json = False,
) -> None:
    """Show what the cache holds, or clear its image features."""
    from vidk_metrics.storage import cache_dir
    from vidk_metrics.terminal import show_table
    from vidk_tasks.engines.local import feature_cache

    if clear:
        feature_cache.clear()
    parts = {
        "features": f"encoded pictures, capped at {feature_cache.capacity() / 1e9:g} GB by VIDK_FEATURES_GB",
        "labels": "probe samples",
        "selection": "the selector's verdicts",
        "judge": "the LLM judge's verdicts",
    }
    sizes = {name: sum(size for _, size, _ in feature_cache.files(cache_dir() / name)) for name in parts}
    if as_json:
        return o.print_json({"folder": str(cache_dir()), "bytes": sizes, "features_cap": feature_cache.capacity()})
    print(f"{cache_dir()}\n")
    show_table(["Part", "MB", "Holds"], [[name, f"{sizes[name] / 1e6:,.1f}", parts[name]] for name in parts])


def _settings(samples: int, tau: float, seed: int, suffix: str | None, limit: int | None) -> "ProbeSettings":
    from vidk_tasks.labels.probe import ProbeSettings
    from vidk_tasks.prompts import default_prompt

    prompt = default_prompt("zeroshot", [], limit)
    suffix = prompt.suffix if suffix is None else suffix.strip()
    return ProbeSettings(samples=samples, tau=tau, seed=seed, suffix=suffix, max_new_tokens=prompt.max_new_tokens)


def _source(
    name: str, split: str | None, images: Path | None, skip: bool, limit: int | None, seed: int, infoseek: str
) -> "Source":
    from vidk_metrics.tables import seeded_sample
    from vidk_tasks.harness.data import read_source
    from vidk_tasks.settings import DataSettings, read_settings

    settings = read_settings()
    data = DataSettings("VIDK_DATA", name, split, images, skip or settings.skip_missing, settings.columns)
    source = read_source(data, infoseek)
    source.questions = seeded_sample(source.questions, limit, seed)
    return source


def _engine(
    model: str | None,
    endpoint: str | None,
    revision: str | None,
    weights: str | None,
    device: str | None,
    dtype: str | None,
    batch_size: int,
    splitting: bool | None,
) -> "Engine":
    from vidk_tasks.engines.local import DEFAULT_MODEL, LocalEngine

    if not endpoint:
        if revision or weights:
            raise BadParameter("--revision and --weights describe a served model, so they need --endpoint.")
        return LocalEngine(model or DEFAULT_MODEL, None, device, dtype, splitting, batch_size)
    if not model:
        raise BadParameter("needs --model, the name that it serves.", param_hint="--endpoint")
    from vidk_tasks.engines.server import ServerEngine

    return ServerEngine(model, endpoint, revision, weights, batch_size)
