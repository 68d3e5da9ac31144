"""The one model loader."""

import warnings
from typing import Any

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor
from transformers.utils import logging

from vidk_metrics.errors import VidkError, cause
from vidk_tasks import parallel
from vidk_tasks.engines.checkpoints import Checkpoint

_DTYPES = {
    **dict.fromkeys(("float32", "fp32"), torch.float32),
    **dict.fromkeys(("bfloat16", "bf16"), torch.bfloat16),
    **dict.fromkeys(("float16", "fp16"), torch.float16),
}


def pick_device(name: str | None = None) -> torch.device:
    """A bare `cuda` is this process's own GPU."""
    parallel.join()
    try:
        device = torch.device(name if name not in (None, "auto") else "cuda" if torch.cuda.is_available() else "cpu")
    except RuntimeError as error:
        raise VidkError(f'"{name}" is not a device; use cpu, cuda or cuda:N.') from error
    if device.type == "cuda" and not torch.cuda.is_available():
        raise VidkError(f"The device {name} was asked for, but CUDA is not available.")
    # Weights load on other threads, where a bare `cuda` is always GPU 0.
    return torch.device("cuda", torch.cuda.current_device()) if device == torch.device("cuda") else device


def pick_dtype(name: str | None, device: torch.device) -> torch.dtype:
    """By default the fast one: without bf16 instructions a CPU is several times slower in bf16."""
    if name not in (None, "auto"):
        if name not in _DTYPES:
            raise VidkError(f'"{name}" is not a dtype; use auto, float32, bfloat16 or float16.')
        return _DTYPES[name]
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else torch.float32


def load_processor(checkpoint: Checkpoint) -> Any:
    return AutoProcessor.from_pretrained(checkpoint.weights)


def load(
    checkpoint: Checkpoint,
    device: torch.device,
    dtype: torch.dtype | str,
    image_splitting: bool,
    trainable: bool = False,
    max_pixels: int | None = None,
) -> tuple[Any, Any]:
    """The model, with its adapter unmerged so that the base can be asked too, and its processor."""
    logging.disable_progress_bar()
    try:
        processor = load_processor(checkpoint)
        if hasattr(processor.image_processor, "do_image_splitting"):
            processor.image_processor.do_image_splitting = image_splitting
        model, report = AutoModelForImageTextToText.from_pretrained(
            checkpoint.weights, dtype=dtype, use_safetensors=True, device_map=device, output_loading_info=True
        )
        if report["missing_keys"]:  # transformers fills them with random numbers
            raise ValueError(f"its weights lack {min(report['missing_keys'])}")
        if not processor.chat_template:
            raise ValueError("it has no chat template")
        if checkpoint.adapter:
            from peft import PeftModel

            with warnings.catch_warnings():
                warnings.filterwarnings("error", ".*missing adapter keys")  # else it would score as the base
                model = PeftModel.from_pretrained(
                    model, str(checkpoint.adapter), is_trainable=trainable, torch_device=str(device)
                )
    except Exception as error:
        raise VidkError(f"Cannot load {checkpoint.id.name} as an image-text model ({cause(error)[:300]}).") from error
    return model.eval(), processor
