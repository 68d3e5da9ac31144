"""What hosted services do, against a stand-in. `test_served.py` has a real server."""

import base64
import json
import sys
import threading
import time
from types import SimpleNamespace

import openai
import pytest
from servers import choice, mock
from service import limit, number, plain, score, texts, true_rates, write_numbered
from support import evaluate, read_jsonl, vidk

from vidk_metrics.errors import VidkError

MUSING = "Let me see. It could be an owl, though I don't know"


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDK_DATA", str(file := write_numbered(tmp_path, 12)))
    return file


def hidden(request):
    if limit(request) > 500:
        return plain(request)
    return [choice("", finish_reason="length") for _ in texts(request)]


def counted(request):
    """Reasoning takes most of the limit, so the answer itself is cut."""
    choices = (
        plain(request) if limit(request) > 500 else [choice("It is", finish_reason="length") for _ in texts(request)]
    )
    return {
        "choices": choices,
        "usage": {"completion_tokens": 64, "completion_tokens_details": {"reasoning_tokens": 62}},
    }


def unopened(request):
    if limit(request) > 500:
        return [choice(f"{MUSING}.</think>{text}") for text in texts(request)]
    return [choice(MUSING + text[-1], finish_reason="length") for text in texts(request)]


def only_on_hard_questions(request):
    if number(request) == 0 and limit(request) < 500:
        return [choice(text + " It has", finish_reason="length") for text in texts(request)]
    return hidden(request) if number(request) > 8 else plain(request)


def only_when_scored(request):
    return plain(request) if request.get("n") else unopened(request)


@pytest.mark.parametrize("service", [hidden, counted, unopened, only_on_hard_questions, only_when_scored])
def test_a_model_that_reasons_gets_room_and_its_true_score(service, monkeypatch):
    monkeypatch.setenv("VIDK_REVISION", "1")
    with mock(service) as (url, requests):
        run, summary = score(url, ",num_concurrent=1")
        assert true_rates(summary)
        assert (run["prompt"]["max_new_tokens"], run["automatic_limit"]) == (4096, True)
        assert run["usage"]["requests"] == len(requests) <= 2 * 12 + 4
        assert true_rates(score(url)[1])
        assert len(requests) == run["usage"]["requests"]


def test_a_wordy_model_costs_one_retry_and_keeps_its_limit():
    def wordy(request):
        cut = limit(request) == 64
        return [choice(text + " Note" * cut, finish_reason="length" if cut else "stop") for text in texts(request)]

    with mock(wordy) as (url, requests):
        run, _ = score(url)
    assert sorted(map(limit, requests)) == [64] * 24 + [4096]
    assert run["prompt"]["max_new_tokens"] == 64
    assert all(row["response"].endswith("Note") and row["verdict"] != "unscored" for row in run["rows"])


def test_a_retry_that_shows_nothing_is_noted():
    with mock(lambda request: [choice(text, finish_reason="length") for text in texts(request)]) as (url, _):
        assert "taken not to reason" in score(url)[0]["notes"][0]


@pytest.mark.parametrize("service", [hidden, unopened])
def test_a_users_limit_that_cuts_the_reasoning_stops_the_run_early(service):
    with mock(service) as (url, requests), pytest.raises(VidkError, match="raise max_new_tokens"):
        score(url, gen_kwargs="max_new_tokens=64")
    assert len(requests) == 2


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (choice(None, refusal="That is against my policy."), "refusal"),
        (choice(None), "wrong"),
        (choice([{"type": "text", "text": "Owl"}]), "correct"),
        (choice("Owl \ud83e"), "correct"),
    ],
)
def test_replies_of_other_shapes(reply, verdict, file, tmp_path):
    with mock(lambda request: [reply] * request.get("n", 1) if number(request) == 3 else plain(request)) as (url, _):
        run, _ = score(url)
        assert vidk("probe", file, "--model", "other", "--endpoint", url, "--out", tmp_path / "out").status == 0
    assert run["rows"][3]["verdict"] == verdict
    assert {sample["verdict"] for sample in read_jsonl(tmp_path / "out/labels.jsonl")[3]["samples"]} == {verdict}
    json.dumps(run, ensure_ascii=False).encode()


REJECTIONS = {
    "seed": lambda body: "seed" in body and 'Unknown name "seed": Cannot find field.',
    "max_tokens": lambda body: "max_tokens" in body and "'max_tokens' is not supported. Use 'max_completion_tokens'.",
    "temperature": lambda body: body.get("temperature", 1) != 1 and "'temperature' does not support 0.",
    "top_p": lambda body: "top_p" in body and "`temperature` and `top_p` cannot both be specified.",
    "top_k": lambda body: "top_k" in body and "Unrecognized request argument supplied: top_k",
}


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("fields", [*([name] for name in REJECTIONS), list(REJECTIONS)])
def test_a_rejected_field_is_given_up_once_and_no_other_with_it(fields, named):
    def service(request):
        why = next(filter(None, (REJECTIONS[name](request) for name in fields)), None)
        return (400, why if named else "Bad request") if why else plain(request)

    with mock(service) as (url, requests):
        run, summary = score(url)
    assert true_rates(summary)
    assert len(requests) <= 24 + (len(fields) if named else 16)
    sampling = run["labels"]["settings"]["applied"]
    assert (sampling["seed"], "top_p" in sampling, sampling["temperature"]) == (
        "seed" not in fields,
        "top_p" not in fields,
        1,
    )
    assert run["backend"]["sampling"].get("temperature") == (None if "temperature" in fields else 0)
    assert any("rejects temperature 0" in note for note in run["notes"]) == ("temperature" in fields)


@pytest.mark.parametrize("status", [400, 500])
def test_one_rejected_picture_is_one_unscored_row_even_if_it_comes_first(status, tmp_path, monkeypatch):
    monkeypatch.setenv("VIDK_DATA", str(write_numbered(tmp_path / "many", 60)))
    with mock(lambda request: (status, "Bad image") if number(request) == 0 else plain(request)) as (url, requests):
        run, summary = score(url)
    assert (summary["unscored"], run["rows"][0]["verdict"]) == (1, "unscored")
    assert "Bad image" in run["rows"][0]["detail"]
    assert all(body["seed"] and body["n"] == 10 for body in requests if number(body) and body["temperature"])


def test_a_service_that_fails_everything_stops_the_run_early(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDK_DATA", str(write_numbered(tmp_path / "many", 60)))
    with mock(lambda _: 503) as (url, requests), pytest.raises(VidkError, match="in a row"):
        score(url, ",num_concurrent=2")
    assert len(requests) < 25


def test_a_judge_is_checked_before_the_model_is_asked(monkeypatch):
    with mock(plain) as (url, requests), mock(lambda _: 401) as (judge, _):
        monkeypatch.setenv("VIDK_JUDGE", "judge")
        monkeypatch.setenv("OPENAI_BASE_URL", judge)
        with pytest.raises(VidkError, match="refused the key"):
            score(url)
    assert not requests


def test_model_arguments_are_honoured_or_named(caplog, file):
    lock, flying = threading.Lock(), SimpleNamespace(now=0, most=0)

    def service(request):
        with lock:
            flying.now += 1
            flying.most = max(flying.most, flying.now)
        time.sleep(0.01)
        with lock:
            flying.now -= 1
        return plain(request)

    with mock(service) as (url, requests):
        score(url, ",num_concurrent=3,enable_thinking_kwarg=false,adaptive_concurrency=true")
    assert flying.most <= 3
    assert all(request["chat_template_kwargs"] == {"enable_thinking": False} for request in requests)
    assert "do not use these --model_args: adaptive_concurrency." in caplog.text
    sent = requests[0]["messages"][0]["content"][0]["image_url"]["url"]
    assert base64.b64decode(sent.partition(",")[2]) == (file.parent / "0.png").read_bytes()


def test_a_timeout_is_the_users_own():
    slow = lambda request: time.sleep(1 if number(request) == 3 else 0) or plain(request)  # noqa: E731
    with mock(slow) as (url, _), pytest.raises(VidkError, match="timed out"):
        score(url, ",timeout=0.5")


def test_the_budget_of_max_tokens_stops_the_run():
    with mock(plain) as (url, requests), pytest.raises(VidkError, match="--max_tokens is spent"):
        score(url, ",num_concurrent=1", max_tokens=300)
    assert len(requests) == 3


def test_async_openai_goes_through_the_same_client():
    with mock(hidden) as (url, requests):
        assert true_rates(score(url, ",system_prompt=Be brief.", model="async_openai")[1])
    assert all(request["messages"][0] == {"role": "system", "content": "Be brief."} for request in requests)


def test_litellm_is_known_by_its_service_and_name(monkeypatch):
    with mock(hidden) as (url, _):
        client = openai.OpenAI(base_url=url, api_key="none")

        def completion(max_retries, **body):
            return client.chat.completions.create(**body)

        monkeypatch.setitem(sys.modules, "litellm", SimpleNamespace(completion=completion))
        found = evaluate(["vidk_zeroshot"], "model=anthropic/some-model", "litellm")["vidk"]
    assert found["runs"]["vidk_zeroshot"]["model"]["name"] == "anthropic/some-model"
    assert true_rates(found["summaries"]["vidk_zeroshot"])


def test_gemini_is_known_by_its_service_and_name_and_its_thoughts_are_seen(monkeypatch):
    from lmms_eval.api.instance import GenerationResult, TokenCounts
    from lmms_eval.models.chat.gemini import Gemini

    def generate_until(self, requests):
        found = []
        for _, to_messages, options, index, task, split in (request.args for request in requests):
            [text] = texts(
                {"messages": to_messages(self.task_dict[task][split][index]), "seed": options.get("seed", 0)}
            )
            found.append(GenerationResult(text if options["max_new_tokens"] > 64 else "", TokenCounts(9, 0, 61)))
        return found

    monkeypatch.setattr("lmms_eval.models.simple.gemini.genai", SimpleNamespace(Client=SimpleNamespace))
    monkeypatch.setattr(Gemini, "generate_until", generate_until)
    found = evaluate(["vidk_zeroshot"], "model=some-gemini,api_key=a-secret-key", "gemini")["vidk"]
    assert found["runs"]["vidk_zeroshot"]["model"]["name"] == "some-gemini"
    assert true_rates(found["summaries"]["vidk_zeroshot"])
    assert "a-secret-key" not in json.dumps(found)


def test_a_retry_that_fails_is_made_again(monkeypatch):
    monkeypatch.setenv("VIDK_REVISION", "1")
    failures = [503] * 8  # an attempt is two requests: three fail in the first run, and one in the second
    with mock(lambda request: failures.pop() if limit(request) > 500 and failures else unopened(request)) as (url, _):
        assert "its retry failed" in "".join(score(url)[0]["notes"])
        assert true_rates(score(url)[1])
