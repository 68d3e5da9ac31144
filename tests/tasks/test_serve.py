"""`vidk serve`, through real clients."""

import base64
import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import openai
import pytest
from calibrated import built, calibrate, model
from servers import mock
from service import score
from support import build_for, evaluate, vidk, write_picture

from vidk_tasks.abstain.serve.batching import Batcher
from vidk_tasks.prompts import INSTRUCTIONS

KEY = "a-key-for-the-clients"


@contextmanager
def serving(*options):
    """Yields the URL and the process."""
    command = [sys.executable, "-m", "vidk_tasks", "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stdout.readline()
            assert " at http://127.0.0.1:" in line, process.stderr.read()
            yield line.split()[-1], process
        finally:
            process.kill()


def picture(path):
    return {
        "type": "image_url",
        "image_url": {"url": f"data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()}"},
    }


def asking(*parts):
    return {"role": "user", "content": [{"type": "text", "text": p} if isinstance(p, str) else p for p in parts]}


def upstream(request):
    return 500 if "thing 1000" in json.dumps(request) else model(request)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """In front of a hosted model that knows the even things."""
    root = tmp_path_factory.mktemp("serve")
    with built(root, upstream) as (url, requests, folder):
        file = calibrate(folder, url, "--signal", "agreement", "--prompt", "fewshot").file
        limits = ("--max-body-mb", 1, "--max-megapixels", 1)
        with serving("--endpoint", url, "--threshold", file, "--api-key", KEY, *limits) as (ours, _):
            client = openai.OpenAI(base_url=ours, api_key=KEY, max_retries=0)
            found = {"url": ours, "upstream": url, "requests": requests, "folder": folder, "threshold": file}
            yield type("Server", (), found | {"client": client, "picture": picture(root / "0.png")})


def post(server, *messages, **fields):
    body = {"messages": messages, **fields}
    return httpx.post(f"{server.url}/chat/completions", json=body, headers={"Authorization": f"Bearer {KEY}"})


def test_it_answers_above_the_threshold_and_streams_no_withheld_text(server):
    [name] = [found.id for found in server.client.models.list()]
    create = server.client.chat.completions.create
    sure = create(model=name, messages=[asking("What is thing 2?", server.picture)], temperature=0.7, user="me")
    assert (sure.choices[0].message.content, sure.vidk["refused"], sure.vidk["calibrated"]) == ("Owl", False, True)
    assert (sure.vidk["probability"] > 0.8, sure.vidk["ignored"]) == (True, ["user", "temperature"])
    assert server.requests[-1]["messages"][0]["content"][1]["text"] == "What is thing 2? Briefly."

    unsure = [asking(server.picture, "What is thing 3?")]
    chunks = list(create(model=name, messages=unsure, stream=True, stream_options={"include_usage": True}))
    assert "".join(one.delta.content or "" for chunk in chunks for one in chunk.choices) == "I don't know."
    assert (chunks[-1].vidk["refused"], chunks[-1].vidk["probability"] < 0.2) == (True, True)
    assert chunks[-1].usage.total_tokens > 0
    assert "Teapot" not in "".join(chunk.model_dump_json() for chunk in chunks)


@pytest.mark.parametrize("task", ["vidk_zeroshot", "vidk_fewshot"])
def test_scoring_through_it_equals_scoring_directly(server, task, monkeypatch):
    monkeypatch.setenv("VIDK_DATA", str(server.folder))
    through, _ = score(server.url, f",api_key={KEY}", task)
    monkeypatch.setenv("VIDK_THRESHOLD", str(server.threshold))
    direct, _ = score(server.upstream, task=task)
    outcomes = [[(row["response"], row["verdict"], row["known"]) for row in run["rows"]] for run in (through, direct)]
    assert outcomes[0] == outcomes[1]
    assert {verdict for _, verdict, _ in outcomes[0]} == {"correct", "refusal"}


def test_a_request_unlike_the_fitted_ones_is_refused_or_marked(server):
    question, before = asking(server.picture, "What is thing 3?"), len(server.requests)
    unlike = {
        "no pictures": [asking("What is thing 3?")],
        "2 pictures": [asking(server.picture, server.picture, "What is thing 3?")],
        "another system prompt": [{"role": "system", "content": "Guess."}, question],
        "other turns": [question, {"role": "assistant", "content": "Hm."}, question],
        "another of vidk's prompts": [asking(server.picture, f"{INSTRUCTIONS['idk_prompt']}\nWhat is thing 3?")],
        "does not end with a user's question": [asking(server.picture)],
    }
    for why, messages in unlike.items():
        response = post(server, *messages)
        assert (response.status_code, why in response.json()["error"]["message"]) == (400, True)
    assert post(server, question, tools=[{"type": "function"}]).json()["error"]["param"] == "tools"
    assert len(server.requests) == before
    sampled = post(server, question, n=3).json()
    assert (len(sampled["choices"]), sampled["vidk"]["calibrated"]) == (3, False)
    assert server.requests[-1]["messages"][0]["content"][1]["text"] == "What is thing 3?"


def test_it_opens_no_path_fetches_no_url_and_caps_what_it_takes(server, tmp_path):
    def status(url):
        return post(server, asking({"type": "image_url", "image_url": {"url": url}}, "What is thing 2?")).status_code

    small, before = write_picture(tmp_path / "small.png"), len(server.requests)
    assert [status(url) for url in (str(small), small.as_uri(), f"{server.upstream}/0.png")] == [400] * 3
    assert status("data:image/png;base64,AAAA") == status(picture(small)["image_url"]["url"][:-80]) == 400
    assert status(picture(write_picture(tmp_path / "large.png", size=(1100, 1000)))["image_url"]["url"]) == 413
    assert status("data:image/png;base64," + "A" * 2**20) == 413
    assert post(server).status_code == 400
    assert len(server.requests) == before


def test_only_the_health_route_needs_no_key(server):
    assert httpx.get(server.url.replace("/v1", "/health")).status_code == 200
    assert httpx.get(f"{server.url}/models").status_code == 401
    assert httpx.post(f"{server.url}/chat/completions", headers={"Authorization": "Bearer no"}).status_code == 401
    refused = vidk("serve", "--host", "0.0.0.0", "--port", 0)
    assert (refused.status, "needs a key" in refused.err) == (1, True)


def test_each_client_gets_its_own_reply_and_an_upstream_failure_is_an_error(server):
    numbers = [*range(31), 1000]
    with ThreadPoolExecutor(32) as pool:
        *good, failed = pool.map(lambda n: post(server, asking(server.picture, f"What is thing {n}?")), numbers)
    texts = [response.json()["choices"][0]["message"]["content"] for response in good]
    assert texts == [("Owl", "I don't know.")[n % 2] for n in numbers[:-1]]
    assert (failed.status_code, failed.json()["error"]["type"]) == (502, "upstream_error")


def test_a_full_queue_gives_429_and_a_stop_finishes_what_is_in_flight(questions):
    arrived, release = threading.Event(), threading.Event()
    slow = mock(lambda _: arrived.set() or (release.wait(60) and "Owl"))
    with (
        slow as (url, _),
        serving("--endpoint", url, "--model", "m", "--queue", 1, "--api-key", KEY) as (ours, process),
    ):
        server = type("Server", (), {"url": ours})
        question = asking(picture(questions.parent / "0.png"), "What?")
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(post, server, question)
            assert arrived.wait(60)
            assert post(server, question).status_code == 429
            process.send_signal(signal.SIGTERM)
            threading.Timer(0.5, release.set).start()
            answered = waiting.result().json()
        log = "".join(process.communicate(timeout=60))
    assert (answered["choices"][0]["message"]["content"], answered["vidk"]["calibrated"]) == ("Owl", False)
    assert process.returncode == 0
    assert KEY not in log
    assert "base64" not in log


def test_a_local_model_gives_the_same_verdicts_through_it(tiny, questions, tmp_path, monkeypatch):
    folder, file = build_for(tiny["llava"], questions, tmp_path / "built", val=4), tmp_path / "t.json"
    stored = vidk("calibrate", folder, "--out", file, "--prompt", "zeroshot", "--compare", "tokens", "--json").json
    monkeypatch.setenv("VIDK_DATA", str(folder))
    plain = evaluate(["vidk_zeroshot"], f"pretrained={tiny['llava']},dtype=float32")["vidk"]["runs"]["vidk_zeroshot"]
    confidences = sorted(row["confidence"] for row in plain["rows"])
    cut = stored["fits"]["zeroshot"]["confidence"] = (confidences[3] + confidences[4]) / 2
    file.write_text(json.dumps(stored))
    monkeypatch.setenv("VIDK_LABELS", str(folder))
    with serving("--threshold", file, "--dtype", "float32") as (url, _):
        through, _ = score(url)
    expected = [row["response"] if row["confidence"] >= cut else "I don't know." for row in plain["rows"]]
    assert [row["response"] for row in through["rows"]] == expected


def test_waiting_items_share_a_batch_and_one_cannot_fail_another():
    batches, release = [], threading.Event()

    def work(shared, items):
        release.wait(60)
        batches.append((shared, list(items)))
        return [shared / item for item in items]

    batcher = Batcher(size=3, workers=1)
    futures = [batcher.submit(work, shared, item) for shared, item in ((1, 1), (6, 1), (12, 1), (6, 0), (6, 2), (6, 3))]
    release.set()
    assert [future.exception(60) or future.result() for future in futures[:3] + futures[4:]] == [1, 6, 12, 3, 2]
    assert isinstance(futures[3].exception(), ZeroDivisionError)
    assert (6, [1, 0, 2]) in batches
