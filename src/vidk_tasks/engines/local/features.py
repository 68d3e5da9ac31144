"""Each picture goes through the vision tower once, and its features are kept on disk."""

import hashlib
import os
import re
from contextlib import suppress
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from vidk_metrics.errors import VidkError, warn
from vidk_metrics.storage import FORMAT, digest, replacing
from vidk_tasks.engines.local import feature_cache
from vidk_tasks.engines.local.attention import quick_attention
from vidk_tasks.sources.images import Picture

LANGUAGE = re.compile(r"(^|\.)(text_model|language_model|lm_head)\.")
_IMAGE_INPUTS = ("pixel_values", "pixel_attention_mask", "image_grid_thw")
_VISION_SETTINGS = ("vision_feature_layer", "vision_feature_select_strategy", "projector_hidden_act")


class Features:
    """Gives a picture's `ids`, which stand for it in a prompt, its `embeds`, and for Qwen its `image_grid_thw`."""

    def __init__(self, model: Any, processor: Any, gigabytes: float) -> None:
        self._model, self._processor = model, processor
        self._folder = feature_cache.folder() / _vision_digest(model, processor)
        self._capacity = int(gigabytes * 1e9)
        self._size = feature_cache.trim(self._capacity)
        self._recent: dict[str, dict[str, Tensor]] = {}

    def __call__(self, picture: Picture) -> dict[str, Tensor]:
        entry = self._recent.pop(picture.fingerprint, None) or self._fetch(picture)
        self._recent = dict([*self._recent.items(), (picture.fingerprint, entry)][-16:])
        return entry

    def _fetch(self, picture: Picture) -> dict[str, Tensor]:
        path = self._folder / f"{picture.fingerprint}.safetensors"
        with suppress(OSError, SafetensorError):
            entry = load(path.read_bytes())
            if bytes(entry.pop("checksum", [])) == _checksum(entry, path.name):
                os.utime(path)
                return entry
        entry = self._encode(picture)
        checksum = torch.tensor(list(_checksum(entry, path.name)), dtype=torch.uint8)
        data = save(entry | {"checksum": checksum}, {"vidk_format": str(FORMAT)})
        if len(data) <= self._capacity:
            try:
                with replacing(path) as scratch:
                    scratch.write_bytes(data)
            except VidkError as error:
                warn(f"{error} Going on without keeping image features.")
                self._capacity = 0
                return entry
            self._size += len(data)
            if self._size > self._capacity:
                self._size = feature_cache.trim(self._capacity)
        return entry

    @torch.no_grad()
    @quick_attention()
    def _encode(self, picture: Picture) -> dict[str, Tensor]:
        processor, model = self._processor, self._model
        inputs = processor(
            text=[str(processor.image_token)], images=[[picture.open()]], add_special_tokens=False, return_tensors="pt"
        )
        pixels = inputs.to(model.device, dtype=model.dtype)
        output = model.model.get_image_features(**{name: pixels[name] for name in _IMAGE_INPUTS if name in pixels})
        embeds = torch.cat([part.flatten(0, -2) for part in output.pooler_output])
        grid = {name: inputs[name].cpu() for name in ("image_grid_thw",) if name in inputs}
        return {"ids": inputs["input_ids"][0].cpu(), "embeds": embeds.cpu(), **grid}


def _checksum(entry: dict[str, Tensor], name: str) -> bytes:
    """safetensors checks a file's layout, and not its numbers."""
    return hashlib.sha256(name.encode() + save(entry)).digest()


def _vision_digest(model: Any, processor: Any) -> str:
    """Of all that decides the features: the processor's settings, and the weights outside the language model."""
    weights = hashlib.sha256()
    for name, module in model.named_modules():
        if hasattr(module, "adapter_layer_names") and not LANGUAGE.search(name + "."):
            weights.update(repr((getattr(module, "scaling", None), module.disable_adapters)).encode())
    for name, parameter in model.named_parameters():
        if not LANGUAGE.search(name):
            weights.update(parameter.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy())
    vision = {name: value for name, value in model.config.vision_config.to_dict().items() if name[0] != "_"}
    return digest(
        FORMAT,
        weights.hexdigest(),
        processor.to_json_string(),
        str(sorted(vision.items())),
        [getattr(model.config, name, None) for name in _VISION_SETTINGS],
        model.config.image_token_id,
    )
