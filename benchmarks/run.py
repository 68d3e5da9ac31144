"""Times vidk beside the stock tools. docs/speed.md has the method and the figures."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from statistics import median
from typing import NamedTuple

import inputs

from vidk_metrics.terminal import show_table
from vidk_tasks.engines.checkpoints import DEFAULT_MODEL
from vidk_tasks.engines.local.loading import pick_device, pick_dtype


class Arm(NamedTuple):
    function: str
    model: str
    rows: int
    cpu_batch_sizes: tuple[int, ...]
    """The first is the quick run's."""
    gpu_batch_sizes: tuple[int, ...]


ARMS = {
    "probe": Arm("probe", "base", 8, (16,), (16, 32)),
    "stock probe": Arm("stock_probe", "base", 8, (1, 2, 4), (32, 16)),
    "stock repeats": Arm("stock_repeats", "base", 8, (10, 5, 20), (320, 160)),
    "llava": Arm("probe", "llava", 4, (16,), (16, 32)),
    "stock llava": Arm("stock_probe", "llava", 4, (1, 2), (32, 16)),
    "fewshot": Arm("fewshot", "base", 16, (16,), (64,)),
    "rescore": Arm("rescore", "checkpoint", 16, (16,), (64,)),
    "stock fewshot": Arm("stock_fewshot", "base", 16, (2, 1, 4), (64, 32)),
    "dpo": Arm("dpo", "base", 8, (2,), (16,)),
    "stock dpo": Arm("stock_dpo", "base", 8, (1, 2, 4), (16, 8)),
}
JOBS = {
    "probe": ("probe", "stock probe", 1.5),
    "probe_repeats": ("probe", "stock repeats", 7),
    "probe_llava": ("llava", "stock llava", 4),
    "fewshot": ("fewshot", "stock fewshot", 2.7),
    "rescore": ("rescore", "stock fewshot", 10),
    "dpo": ("dpo", "stock dpo", 8),
}


class Bench:
    def __init__(self, folder, model, device, dtype, scale, quick):
        self.folder, self.device, self.dtype, self.scale = folder, device, dtype, scale
        self.halved = quick and (device, dtype) == ("cpu", "float32")
        self.models = inputs.models(folder, model)
        self.questions = inputs.questions(folder / "questions", 16 * scale)
        self.pairs = inputs.pairs(self.questions, folder / "pairs", self.rows("dpo"))

    def rows(self, name):
        """Never halved in few-shot jobs, which spread their demonstrations over them."""
        rows, few_shot = ARMS[name].rows * self.scale, ARMS[name].function.endswith(("fewshot", "rescore"))
        return rows // 2 if self.halved and not few_shot else rows

    def batch_sizes(self, name):
        return ARMS[name].cpu_batch_sizes if self.device == "cpu" else ARMS[name].gpu_batch_sizes

    def measure(self, name, batch_size, rows):
        """With a cold cache, except that `rescore` finds the one that `fewshot` left."""
        arm, cache, out = ARMS[name], self.folder / "cache", self.folder / "result.json"
        if name != "rescore":
            shutil.rmtree(cache, ignore_errors=True)
        setup = {"model": self.models[arm.model], "questions": str(self.pairs if "dpo" in name else self.questions)}
        setup |= {"rows": rows, "new_tokens": 8 if arm.model == "llava" else 64, "batch_size": batch_size}
        setup |= {"device": self.device, "dtype": self.dtype, "scratch": str(self.folder / "scratch")}
        command = [sys.executable, Path(__file__).with_name("arms.py"), arm.function, json.dumps(setup), out]
        variables = os.environ | {"VIDK_CACHE": str(cache), "HF_HUB_DISABLE_TELEMETRY": "1"}
        if (done := subprocess.run(command, env=variables, capture_output=True, text=True)).returncode:
            sys.exit(f"{name} failed:\n{done.stderr[-3000:]}")
        result = json.loads(out.read_text())
        print(f"{name}, {rows} rows in batches of {batch_size}: {result['seconds']:.1f} s", file=sys.stderr)
        return result | {"batch_size": batch_size}

    def best_batch_size(self, name):
        sizes, rows = self.batch_sizes(name), self.rows(name)
        if self.device == "cpu":
            rows = min(rows, 4)
        return min(sizes, key=lambda size: self.measure(name, size, rows)["seconds"]) if len(sizes) > 1 else sizes[0]


def compare(ours, stock, target):
    def middle(runs, name):
        return median(run[name] for run in runs)

    def side(runs):
        seconds = [run["seconds"] for run in runs]
        figures = {"seconds": median(seconds), "spread": [min(seconds), max(seconds)]}
        return figures | {"memory_mb": max(run["memory_mb"] for run in runs), "batch_size": runs[0]["batch_size"]}

    ratios = [theirs["seconds"] / mine["seconds"] for mine, theirs in zip(ours, stock, strict=True)]
    return {
        "ratio": middle(stock, "seconds") / middle(ours, "seconds"),
        "spread": [min(ratios), max(ratios)],
        "target": target,
        "ours": side(ours),
        "baseline": side(stock),
        "floor_seconds": middle(ours, "floor"),
        "ours_over_floor": middle(ours, "seconds") / middle(ours, "floor"),
    }


def show(results):
    def side(found):
        return "{:.1f} ({:.1f}-{:.1f})".format(found["seconds"], *found["spread"])

    rows = [
        [
            key,
            "{:.1f} ({:.1f}-{:.1f})".format(found["ratio"], *found["spread"]),
            str(found["target"]),
            side(found["ours"]),
            f"{side(found['baseline'])}, batch {found['baseline']['batch_size']}",
            f"{found['ours_over_floor']:.2f}",
            f"{found['ours']['memory_mb']:.0f} / {found['baseline']['memory_mb']:.0f}",
        ]
        for key, found in results.items()
    ]
    show_table(["Job", "Ratio", "Target", "Ours, s", "Baseline, s", "Ours / floor", "Peak MB, ours / baseline"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one repeat, at fixed batch sizes")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scale", type=int, default=1, help="multiplies the rows; a GPU needs 8 or more")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="for every job but probe_llava")
    parser.add_argument("--device")
    parser.add_argument("--dtype")
    options = parser.parse_args()
    device = pick_device(options.device)
    dtype = str(pick_dtype(options.dtype, device)).removeprefix("torch.")
    needed = {name for key in options.only for name in JOBS[key][:2]} | (
        {"fewshot"} if "rescore" in options.only else set()
    )
    names = [name for name in ARMS if name in needed]
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):  # DeepSpeed prints when it is imported
        os.environ["VIDK_CACHE"] = scratch
        bench = Bench(Path(scratch), options.model, str(device), dtype, options.scale, options.quick)
        sizes = {name: bench.batch_sizes(name)[0] if options.quick else bench.best_batch_size(name) for name in names}
        runs = {name: [] for name in names}
        for _ in range(1 if options.quick else options.repeats):  # in turn, so that drift meets both sides alike
            for name in names:
                runs[name].append(bench.measure(name, sizes[name], bench.rows(name)))
    results = {key: compare(runs[JOBS[key][0]], runs[JOBS[key][1]], JOBS[key][2]) for key in options.only}
    if options.json:
        return print(json.dumps(results, indent=2))
    print(f"{device}, {dtype}\n")
    show(results)


if __name__ == "__main__":
    main()
