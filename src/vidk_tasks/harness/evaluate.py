"""Wraps `evaluator.evaluate`, the first place where the model and the tasks meet."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
import wrapt
from lmms_eval import evaluator
from lmms_eval.evaluator_utils import get_sample_size, get_task_list

from vidk_metrics.errors import VidkError, redact, warn
from vidk_metrics.judge import load_judge
from vidk_metrics.storage import check_writable
from vidk_tasks import parallel
from vidk_tasks.engines import Engine
from vidk_tasks.evaluate.task import Evaluation
from vidk_tasks.harness import failures, report
from vidk_tasks.harness.backend import VidkHF
from vidk_tasks.harness.data import read_source
from vidk_tasks.harness.stock import StockEngine
from vidk_tasks.settings import read_settings

if TYPE_CHECKING:
    from vidk_tasks.harness.task import VidkTask

_GREEDY = {"temperature": 0, "do_sample": False, "num_beams": 1, "top_p": 1, "until": []}


@cache
def install() -> None:
    wrapt.wrap_function_wrapper(evaluator, "evaluate", _evaluate)


def _evaluate(stock: Callable[..., Any], _: None, args: Any, kwargs: Any) -> Any:
    call = inspect.signature(stock).bind(*args, **kwargs)
    call.apply_defaults()
    given = call.arguments
    if not (tasks := _ours(given["task_dict"])):
        return stock(*args, **kwargs)
    lm, cli_args = given["lm"], given["cli_args"]
    if cli_args:
        failures.exit_nonzero_on_error()
        vars(cli_args).update({name: redact(v) for name, v in vars(cli_args).items() if isinstance(v, str)})
        if cli_args.output_path:
            check_writable(Path(cli_args.output_path))
    engine: Engine = lm.engine if isinstance(lm, VidkHF) else StockEngine(lm)
    if not isinstance(lm, VidkHF):
        tasks = _without_logprobs(given["task_dict"], tasks)

    judge, evaluations = load_judge(), _prepare(tasks, engine, given)
    backend = lm.description() if isinstance(lm, VidkHF) else {"name": type(lm).__name__}
    seed = torch.initial_seed()  # the third number of --seed
    runs = {evaluation.spec.name: evaluation.run(judge, seed, backend) for evaluation in evaluations}
    if not cli_args:  # the command line saves the rows first
        report.check(runs)
    for task in tasks:
        task.rows = {row.id: row for row in runs[task.spec.name].rows}
    given |= {"response_cache": _Answered(tasks, given["response_cache"]), "cache_requests": False}
    if parallel.world_size() > 1:
        given["distributed_executor_backend"] = "torchrun"  # `accelerate` sees one process on a CPU
    results = stock(**given)
    if parallel.rank() == 0:
        pictures = {q.image.digest: q.image for evaluation in evaluations for q in evaluation.questions}
        report.add(results, runs, {digest: picture.thumbnail() for digest, picture in pictures.items()})
    return results


def _ours(task_dict: dict[Any, Any]) -> list["VidkTask"]:
    from vidk_tasks.harness.task import VidkTask

    tasks = [output.task for output in get_task_list(task_dict) if isinstance(output.task, VidkTask)]
    return sorted(tasks, key=lambda task: (task.spec.data, task.spec.scoring, task.spec.prompt != "zeroshot"))


def _without_logprobs(task_dict: dict[Any, Any], tasks: list["VidkTask"]) -> list["VidkTask"]:
    """Take the forced refusal out of the run, unless that leaves nothing."""
    message = "vidk_refusal_logprob needs log-probabilities, which only --model vidk_hf gives"
    if all(output.task_name == "vidk_refusal_logprob" for output in get_task_list(task_dict)):
        raise VidkError(f"{message}.")
    for group in (task_dict, *(value for value in task_dict.values() if isinstance(value, dict))):
        if group.pop("vidk_refusal_logprob", None):
            warn(f"{message}; it is left out.")
    return [task for task in tasks if task.spec.scoring != "logprob"]


def _prepare(tasks: Sequence["VidkTask"], engine: Engine, given: dict[str, Any]) -> list[Evaluation]:
    """Read and check every task's rows before any weights are loaded."""
    settings = read_settings()
    sources = {name: read_source(settings.data_for(name)) for name in dict.fromkeys(task.spec.data for task in tasks)}
    for task in tasks:
        task.offer(sources[task.spec.data].questions)
    # As in lmms-eval, a fraction is of the first task's rows.
    limit, offset = get_sample_size(get_task_list(given["task_dict"])[0].task, given["limit"]), given["offset"]
    in_use = {name: source.questions[offset:][:limit] for name, source in sources.items()}
    for name, source in sources.items():
        source.check(in_use[name])
    threshold = given["lm"].threshold if isinstance(given["lm"], VidkHF) else None
    return [
        Evaluation(task.spec, sources[task.spec.data], in_use[task.spec.data], engine, threshold, _token_limit(task))
        for task in tasks
    ]


def _token_limit(task: "VidkTask") -> int | None:
    options = dict(task.config.generation_kwargs)
    limit = options.pop("max_new_tokens", None)
    if changed := [name for name, value in options.items() if name not in _GREEDY or _GREEDY[name] != value]:
        raise VidkError(f"vidk's tasks decode greedily; --gen_kwargs can set max_new_tokens, not {changed[0]}.")
    if limit is not None and not (isinstance(limit, int) and limit > 0):
        raise VidkError(f"max_new_tokens must be a positive whole number, not {limit}.")
    return limit


class _Answered:
    """Stands in for lmms-eval's response cache, which would serve an overwritten checkpoint its old replies."""

    def __init__(self, tasks: Sequence["VidkTask"], cache: Any) -> None:
        self._tasks, self._cache = {task.spec.name: task for task in tasks}, cache

    def execute(self, lm: Any, kind: str, requests: list[Any]) -> list[Any]:
        others = [request for request in requests if request.task_name not in self._tasks]
        ask = (lambda batch: self._cache.execute(lm, kind, batch)) if self._cache else getattr(lm, kind)
        replies = iter(ask(others) if others else ())
        return [
            task.reply(request.doc_id) if (task := self._tasks.get(request.task_name)) else next(replies)
            for request in requests
        ]
