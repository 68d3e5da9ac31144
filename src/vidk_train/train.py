"""From a built folder to a checkpoint."""

import sys
from math import ceil
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from trl import DPOConfig

from vidk_metrics.errors import VidkError, cause, warn
from vidk_metrics.storage import check_writable, read_json
from vidk_metrics.tables import seeded_sample
from vidk_tasks import ranks, sources
from vidk_tasks.engines.checkpoints import Checkpoint, Training, find, find_again
from vidk_tasks.engines.fast import path_for
from vidk_tasks.engines.features import LANGUAGE
from vidk_tasks.engines.loading import load, pick_device, pick_dtype
from vidk_tasks.prompts import Prompt
from vidk_tasks.sources.manifest import Manifest, read_manifest
from vidk_tasks.versions import versions
from vidk_train import output
from vidk_train.config import RECIPES, Lora, Method, Recipe
from vidk_train.examples import read_examples
from vidk_train.schedule import Layout, batches, slots
from vidk_train.trainer import Trainer


def starting_point(manifest: Manifest, model: str | None, parent: str | None, insist: bool) -> Checkpoint:
    if model or parent:
        start = find(model, parent) if model else find(parent or "")
    else:
        start = find_again(manifest.model, "name a copy of it with --model")
    if start.id.root.digest != manifest.model.digest:
        message = f"The folder's labels say what {manifest.model.name} knows, not {start.id.root.name}"
        if not insist:
            raise VidkError(f"{message}; build a folder for this model, or insist with --allow-other-labels.")
        warn(f"{message}.")
    return start


def train(
    method: Method,
    data: Path,
    out: Path,
    recipe: Recipe,
    start: Checkpoint,
    device: str | None = None,
    deepspeed: str | None = None,
    limit: int | None = None,
    overwrite: bool = False,
) -> None:
    """Train, resume, or find that the folder already holds this run."""
    manifest = read_manifest(data)
    if out.resolve() in (start.adapter, start.weights):
        raise VidkError(f"{out} is the checkpoint to start from; choose another --out.")
    record = Training(
        method=method,
        base=start.weights_id,
        parent=start.id if start.id.base else None,
        data=manifest.digest,
        labels=manifest.model,
        **{name: manifest.probe[name] for name in ("suffix", "max_new_tokens", "image_splitting")},
        recipe=recipe.decisive(method) | {"limit": limit},
        versions=versions(),
    )
    if start.adapter:
        inherited = read_json(start.adapter / "adapter_config.json")
        record.recipe["lora"] = {"r": inherited.get("r"), "alpha": inherited.get("lora_alpha")}
        if record.recipe["lora"] != recipe.lora.model_dump():
            warn(f"{start.id.name} keeps its own LoRA settings, {record.recipe['lora']}, and not the recipe's.")
    if ranks.gather(output.is_finished(out, record, overwrite))[0]:
        return _say(f"{out} already holds this run, finished; --overwrite trains it again.")
    check_writable(out)
    origin = start.id.name if record.parent else f"the base model, {start.id.name}, as there is no --from"
    _say(f"Training {method.upper()} from {origin}.")

    trainer = prepare(method, data, out, recipe, start, record, pick_device(device), deepspeed, limit)
    if trainer.args.should_save:
        output.drop_other_checkpoints(out, record)
    if resume := ranks.gather(output.last_checkpoint(out))[0]:
        _say(f"Resuming from {resume}.")
    try:
        trainer.train(resume_from_checkpoint=resume and str(resume))
    except torch.OutOfMemoryError as error:
        raise VidkError("The device ran out of memory; lower micro_batch_size, and the run resumes.") from error
    trainer.require_finite_weights()
    if trainer.validation and recipe.validations and not record.validation:
        trainer.evaluate()
    if trainer.args.should_save:
        output.save(out, trainer.model, record, trainer.state.log_history)
    ranks.gather(None)
    _say(f"Saved {out}. Score it: VIDK_DATA={data} lmms_eval --tasks vidk_zeroshot --model_args pretrained={out}")


def prepare(
    method: Method,
    data: Path,
    out: Path,
    recipe: Recipe,
    start: Checkpoint,
    record: Training,
    device: torch.device,
    deepspeed: str | None = None,
    limit: int | None = None,
) -> Trainer:
    """A trainer that is ready to start."""
    splits = {name: sources.load(str(data), name) for name in ("train", "val") if read_manifest(data).splits[name].rows}
    for name, source in splits.items():
        every = seeded_sample(source.questions, limit, recipe.seed)
        source.questions = [q for q in every if method == "sft" or (q.extra or {})["rejected"]]
        source.require_images(source.questions)
        record.rows[f"{name} without a pair"] = len(every) - len(source.questions)
    dtype = pick_dtype(recipe.dtype, device)
    model, processor = load(start, device, dtype, record.image_splitting, trainable=True)
    if not start.adapter:
        torch.manual_seed(recipe.seed)
        model = get_peft_model(model, lora_config(model, recipe.lora))
    path, prompt = path_for(model.get_base_model(), processor), Prompt("zeroshot", record.suffix)
    found = {}
    for name, source in splits.items():
        found[name], record.rows[f"{name} too long"] = read_examples(source, path, prompt, recipe)
        record.rows[name] = len(found[name])
    record.rows = {name: count for name, count in sorted(record.rows.items()) if count}
    _say(f"Rows: {', '.join(f'{count:,} {name}' for name, count in record.rows.items())}.")
    if not (examples := found.get("train")):
        raise VidkError(f"{data} has no training row that {method.upper()} can use.")

    stage, validation = recipe.stage(method), found.get("val", []) if recipe.validations else []
    steps = batches([e.known for e in examples], recipe.known_share, stage.epochs, recipe.batch_size, recipe.seed)
    layout = Layout.of(recipe.batch_size, recipe.micro_batch_size, ranks.world_size())
    rows = Dataset.from_list(list(slots(steps, examples, layout)))
    try:
        args = DPOConfig(
            output_dir=str(out),
            num_train_epochs=1,  # the rows are all the epochs, in order
            train_sampling_strategy="sequential",
            per_device_train_batch_size=layout.micro_batch_size,
            gradient_accumulation_steps=layout.accumulation,
            learning_rate=stage.learning_rate,
            lr_scheduler_type=stage.scheduler,
            warmup_steps=ceil(stage.warmup * len(steps)),
            beta=stage.beta,
            use_cpu=device.type == "cpu",
            bf16=dtype == torch.bfloat16,
            fp16=dtype == torch.float16,
            eval_strategy="steps" if validation else "no",
            eval_steps=ceil(len(steps) / max(recipe.validations, 1)),
            logging_steps=min(10, len(steps)),
            save_total_limit=2,
            deepspeed=_deepspeed_config(deepspeed),
            ddp_find_unused_parameters=False,
            remove_unused_columns=False,
            dataloader_pin_memory=False,
            **recipe.model_dump(include=_PASSED_ON),
        )
        trainer = Trainer(
            record, path, examples, validation, model=model, args=args, train_dataset=rows, eval_dataset=rows
        )
    except (ValueError, RuntimeError, ImportError) as error:
        raise VidkError(f"Training cannot start ({cause(error)}).") from error
    if trainer.is_fsdp_enabled or (
        trainer.is_deepspeed_enabled and trainer.accelerator.deepspeed_plugin.zero_stage > 2
    ):
        raise VidkError("Each process needs the whole model, so use DDP or ZeRO-2, not ZeRO-3 or FSDP.")
    if method == "dpo":
        trainer.set_reference([examples[index] for index in sorted(set().union(*steps))] + validation)
    return trainer


def lora_config(model: Any, lora: Lora) -> LoraConfig:
    """Every linear layer of the language model. `all-linear` would also hit the vision tower."""
    linear = [name for name, module in model.named_modules() if isinstance(module, torch.nn.Linear)]
    kinds = sorted({name.rpartition(".")[2] for name in linear if LANGUAGE.search(name)})
    if not kinds:
        raise VidkError(f"{type(model).__name__} has no text_model or language_model to train.")
    targets = rf"(.*\.)?(text_model|language_model)\..*\.({'|'.join(kinds)})"
    return LoraConfig(r=lora.r, lora_alpha=lora.alpha, target_modules=targets)


_PASSED_ON = {"weight_decay", "max_grad_norm", "activation_checkpointing", "seed", "save_steps", "report_to"}


def _deepspeed_config(name: str | None) -> dict[str, Any] | None:
    return read_json(RECIPES / "zero2.json" if name == "zero2" else Path(name)) if name else None


def _say(message: str) -> None:
    if ranks.rank() == 0:
        print(message, file=sys.stderr)
