"""The options that only a model in this process can obey."""

from dataclasses import replace

from typer import BadParameter

from vidk_tasks.engines.engine import Engine
from vidk_tasks.engines.local import LocalEngine
from vidk_tasks.engines.local.options import ModelOptions, placement


def with_options(engine: Engine, max_pixels: int | None, options: ModelOptions) -> Engine:
    if isinstance(engine, LocalEngine):
        device, device_map = placement(engine.device, options.device_map)
        return replace(engine, device=device, pixels=max_pixels, options=replace(options, device_map=device_map))
    changed = [name for name, value in vars(options).items() if value != getattr(ModelOptions(), name)]
    if given := changed if max_pixels is None else ["max_pixels"]:
        flag = given[0].removeprefix("enable_").replace("_", "-")
        raise BadParameter("is the server's to decide, so it cannot go with --endpoint.", param_hint=f"--{flag}")
    return engine
