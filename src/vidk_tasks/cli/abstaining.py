"""Commands for refusing below a confidence: `calibrate` and `ask`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from vidk_tasks.cli import options as o


class PromptName(StrEnum):
    zeroshot = "zeroshot"
    idk_prompt = "idk_prompt"
    fewshot = "fewshot"
    fewshot_text = "fewshot_text"


def calibrate(
    folder: Annotated[Path, Argument(metavar="DIR", help="A built folder. Its validation split is used.")],
    out: Annotated[Path, Option(help="The JSON file to write.")],
    model: Annotated[str | None, Option(help="A model or a checkpoint. Default: the folder's.")] = None,
    risk: Annotated[
        float | None, Option(help="Promise that at most this share of the answers given is wrong, such as 0.05.")
    ] = None,
    balanced: Annotated[bool, Option("--balanced", help="Fit for the best Truthful at 60% Known.")] = False,
    prompt: Annotated[list[PromptName] | None, Option(help="Default: the paper's three.")] = None,
    with_train: Annotated[
        bool, Option("--with-train", help="Use the training split too, for a model that was not trained on it.")
    ] = False,
    device: o.Device = None,
    dtype: o.Dtype = None,
    batch_size: o.BatchSize = 16,
    judge: o.JudgeName = None,
    limit: o.Limit = None,
    seed: o.Seed = 1234,
    as_json: o.Json = False,
) -> None:
    """Fit a confidence below which the model refuses: for the best Truthful, or to keep a promise."""
    from vidk_metrics.errors import VidkError
    from vidk_metrics.storage import check_writable, write_record
    from vidk_metrics.terminal import show_table
    from vidk_metrics.terms import TERMS, number
    from vidk_tasks import parallel
    from vidk_tasks.abstain import calibrate as calibration
    from vidk_tasks.cli.engines import engine_for, show_usage
    from vidk_tasks.engines.cached import CachedEngine
    from vidk_tasks.engines.cached.usage import Meter
    from vidk_tasks.settings import read_settings
    from vidk_tasks.sources.manifest import read_manifest

    if risk is not None and (balanced or not 0 < risk < 1):
        raise BadParameter("is a fraction, such as 0.05, and does not go with --balanced.", param_hint="--risk")
    manifest = read_manifest(folder)
    o.refuse_to_overwrite(out, folder / "manifest.json")
    check_writable(out.parent)
    settings = read_settings(judge=judge)
    if settings.dry_run:
        raise VidkError("VIDK_DRY_RUN is set, and `vidk calibrate` has no dry run; unset it to go on.")
    local = {"device": device, "dtype": dtype, "batch_size": batch_size, "splitting": manifest.probe["image_splitting"]}
    engine = CachedEngine(engine_for(settings, model or manifest.model.name, None, **local), Meter(settings.prices))
    kinds: list[Any] = [name.value for name in dict.fromkeys(prompt or list(PromptName)[:3])]
    grader = settings.load_judge()
    threshold = calibration.calibrate(folder, engine, grader, settings, kinds, risk, balanced, with_train, limit, seed)
    show_usage(engine.meter, grader, as_json)
    if parallel.rank() > 0:
        return
    write_record(out, threshold)
    if as_json:
        return o.print_json(threshold.model_dump(mode="json"))
    print(f"On the {threshold.rows:,} rows that it was fitted on, {threshold.known_rate:.0%} of them Known:\n")
    names = ("truthful", "ik_ik", "refusal_rate", "hallucination")
    show_table(
        ["Prompt", "Refuses below", *(TERMS[name].title for name in names)],
        [
            [kind, f"{fit.confidence:.3f}", *(number(n, fit.rates[n]) for n in names)]
            for kind, fit in threshold.fits.items()
        ],
    )
    print(
        f"Score it: VIDK_DATA={folder} lmms_eval --tasks vidk_{next(iter(threshold.fits))} --model_args threshold={out}"
    )


def ask(
    image: Annotated[Path, Argument(help="A picture.")],
    question: Annotated[str, Argument(help="What to ask about it.")],
    model: Annotated[str | None, Option(help="A model or a checkpoint. Default: the threshold's, or SmolVLM.")] = None,
    threshold: Annotated[Path | None, Option(help="A file from `vidk calibrate`.")] = None,
    prompt: Annotated[PromptName, Option(help="How to ask.")] = PromptName.zeroshot,
    device: o.Device = None,
    dtype: o.Dtype = None,
    as_json: o.Json = False,
) -> None:
    """Ask about a picture, and get an answer or a refusal with its confidence."""
    from dataclasses import asdict

    from vidk_metrics.markup import one_line
    from vidk_tasks.abstain import Assistant

    answer = Assistant(model, threshold, prompt=prompt.value, device=device, dtype=dtype).ask(image, question)
    if as_json:
        return o.print_json(asdict(answer))
    withheld = f' in "{answer.withheld}", below the threshold' if answer.withheld is not None else ""
    print(one_line(answer.text, 5000), one_line(f"(confidence {answer.confidence:.2f}{withheld})"), sep="\n")
