"""Options that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

_MODEL, _PROBE, _DATA = "Model", "Probe", "Data"

SourceName = Annotated[
    str, Argument(metavar="SOURCE", help="A question file, a folder, a hub id, `task:NAME`, `open` or `demo`.")
]
SourceNames = Annotated[
    list[str], Argument(metavar="SOURCE...", help="Question files, folders, hub ids, `task:NAME`, `open` or `demo`.")
]
Forms = Annotated[
    str | None,
    Option(help="Also ask each training question as: choice, reworded, idk_prompt, fewshot, fewshot_text."),
]
Limit = Annotated[int | None, Option(min=1, help="Use a seeded sample of this many rows.")]
Seed = Annotated[int, Option(min=0, help="Seeds every random choice.")]
DryRun = Annotated[bool, Option("--dry-run", help="Print the requests still to make, and send none.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
JudgeName = Annotated[str | None, Option(help="`rules`, or a served model's name. Default: VIDK_JUDGE, else rules.")]

Split = Annotated[str | None, Option(help="The source's split.", rich_help_panel=_DATA)]
Images = Annotated[Path | None, Option(help="Where the pictures are, if elsewhere.", rich_help_panel=_DATA)]
SkipMissing = Annotated[
    bool, Option("--skip-missing", help="Skip, and count, rows whose picture is missing.", rich_help_panel=_DATA)
]

Model = Annotated[
    str | None, Option(help="A hub id, a model or adapter folder, or a served name.", rich_help_panel=_MODEL)
]
Endpoint = Annotated[
    str | None, Option(help="Ask this OpenAI-compatible URL instead of loading the model.", rich_help_panel=_MODEL)
]
Revision = Annotated[
    str | None, Option(help="Tells apart models that are served under one name.", rich_help_panel=_MODEL)
]
Weights = Annotated[
    str | None, Option(help="The weights being served, so that labels count as theirs.", rich_help_panel=_MODEL)
]
Device = Annotated[str | None, Option(help="cpu, cuda or cuda:N.", rich_help_panel=_MODEL)]
Dtype = Annotated[str | None, Option(help="Default: the fast one on this device.", rich_help_panel=_MODEL)]
BatchSize = Annotated[int, Option(min=1, help="Questions, or requests, at a time.", rich_help_panel=_MODEL)]
Splitting = Annotated[
    bool | None,
    Option("--image-splitting/--no-image-splitting", help="Cut pictures into tiles.", rich_help_panel=_MODEL),
]
MaxPixels = Annotated[
    int | None,
    Option(min=0, help="Shrink bigger pictures; 0 leaves it to the model. Default: 1,003,520.", rich_help_panel=_MODEL),
]
Thinking = Annotated[
    bool | None,
    Option("--thinking/--no-thinking", help="Whether the model reasons first.", rich_help_panel=_MODEL),
]
Quantize = Annotated[str | None, Option(help="4bit or 8bit, by bitsandbytes.", rich_help_panel=_MODEL)]
DeviceMap = Annotated[str | None, Option(help="`auto` spreads the model over every GPU.", rich_help_panel=_MODEL)]
Attention = Annotated[str | None, Option(help="As transformers names it. Default: sdpa.", rich_help_panel=_MODEL)]
RemoteCode = Annotated[
    bool, Option("--trust-remote-code", help="Run the code that comes with the model.", rich_help_panel=_MODEL)
]

Samples = Annotated[int, Option(min=1, help="Samples a question.", rich_help_panel=_PROBE)]
Tau = Annotated[float, Option(help="The share of them that must be correct.", rich_help_panel=_PROBE)]
Suffix = Annotated[str | None, Option(help="Added to each question. Default: VIDK_SUFFIX.", rich_help_panel=_PROBE)]
MaxNewTokens = Annotated[
    int | None, Option(min=1, help="Default: 64, or 4,096 for a model that reasons.", rich_help_panel=_PROBE)
]


def listed(names: str | None) -> list[str]:
    return (names or "").lower().replace(",", " ").split()


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def refuse_to_overwrite(out: Path | None, *inputs: Path | None) -> None:
    from vidk_metrics.errors import VidkError

    if out and out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise VidkError(f"Writing {out} would overwrite the input; choose another name.")
