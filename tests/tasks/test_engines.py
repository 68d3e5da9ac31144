"""The fast paths against stock transformers."""

import inspect
import shutil
from pathlib import Path

import pytest
import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from support import vidk

from vidk_metrics.errors import VidkError
from vidk_metrics.records import REFUSAL
from vidk_tasks.engines.checkpoints import DEFAULT_MODEL, find
from vidk_tasks.engines.local import LocalEngine, feature_cache
from vidk_tasks.engines.local.fast import FastRunner
from vidk_tasks.engines.local.features import Features
from vidk_tasks.engines.local.sampling import extend, start
from vidk_tasks.prompts import prompt_for
from vidk_tasks.prompts.chat import Turn
from vidk_tasks.settings import read_settings
from vidk_tasks.sources import load


def stock_inputs(engine, chat):
    def part(content):
        return (
            {"type": "text", "text": content}
            if isinstance(content, str)
            else {"type": "image", "image": content.open()}
        )

    messages = [{"role": turn.role, "content": list(map(part, turn.parts))} for turn in chat]
    model, processor = engine.loaded
    return processor.apply_chat_template(
        messages, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
    ).to(model.device)


def stock_reply(engine, chat, limit):
    model, processor = engine.loaded
    inputs = stock_inputs(engine, chat)
    stops = list(engine.runner.template.stops)
    tokens = model.generate(**inputs, do_sample=False, max_new_tokens=limit, eos_token_id=stops)
    return processor.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True).strip()


@torch.no_grad()
def stock_logprob(engine, chat, tokens):
    model, inputs = engine.loaded[0], dict(stock_inputs(engine, chat))
    for name, tail in (
        ("input_ids", tokens),
        ("attention_mask", [1] * len(tokens)),
        ("mm_token_type_ids", [0] * len(tokens)),
    ):
        if name in inputs:
            inputs[name] = torch.cat([inputs[name], inputs[name].new_tensor([tail])], dim=1)
    logprobs = model(**inputs).logits[0, -len(tokens) - 1 : -1].log_softmax(dim=-1)
    return logprobs[range(len(tokens)), tokens].mean().item()


def chats_of(source, kind="zeroshot", count=6):
    return [prompt_for(kind, read_settings()).chat(question) for question in load(str(source)).questions[:count]]


def adapter(model, folder, targets):
    torch.manual_seed(0)
    lora = LoraConfig(r=2, target_modules=targets, init_lora_weights=False)
    get_peft_model(LocalEngine(model, dtype="float32").loaded[0], lora).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("kind", ["zeroshot", "fewshot", "fewshot_text"])
@pytest.mark.parametrize("name", ["llava", "qwen", "plain"])
def test_greedy_replies_and_logprobs_equal_stock(tiny, questions, name, kind):
    engine, chats = LocalEngine(tiny[name], dtype="float32"), chats_of(questions, kind)
    assert isinstance(engine.runner, FastRunner) == (name != "plain")
    replies = [sample.text for [sample] in engine.generate(chats, 12)]
    assert replies == [stock_reply(engine, chat, 12) for chat in chats]
    assert len(set(replies)) > 2
    tokens = engine.runner.template.completion(chats[0], REFUSAL)[:-1]
    assert [s.logprob for s in engine.score(chats, REFUSAL)] == pytest.approx(
        [stock_logprob(engine, c, tokens) for c in chats], abs=1e-4
    )


@torch.no_grad()
@pytest.mark.parametrize("kind", ["zeroshot", "fewshot"])
@pytest.mark.parametrize("name", ["llava", "qwen", "plain"])
def test_hidden_states_equal_a_plain_forward_pass(tiny, questions, name, kind):
    engine, chats = LocalEngine(tiny[name], dtype="float32"), chats_of(questions, kind, 3)
    passes = (engine.loaded[0](**stock_inputs(engine, chat), output_hidden_states=True) for chat in chats)
    expected = torch.stack([output.hidden_states[1][0, -1] for output in passes])
    assert torch.allclose(torch.tensor(engine.hidden_states(chats)), expected, atol=1e-4)


def test_smolvlm_equals_stock():
    engine = LocalEngine(dtype="float32")
    chats = chats_of("demo", "zeroshot", 2), chats_of("demo", "fewshot", 3)[2:]
    for batch in chats:
        assert [sample.text for [sample] in engine.generate(batch, 12)] == [stock_reply(engine, c, 12) for c in batch]
    tokens, tokenizer = engine.runner.template.completion(chats[0][0], REFUSAL), engine.loaded[1].tokenizer
    assert tokenizer.decode(tokens) == " I don't know.<end_of_utterance>"
    assert [s.logprob for s in engine.score(chats[0][:1], REFUSAL)] == pytest.approx(
        [stock_logprob(engine, chats[0][0], tokens[:-1])], abs=1e-4
    )


@pytest.mark.parametrize("name", ["llava", "qwen", "plain"])
def test_a_sample_depends_on_its_seed_and_not_on_its_batch(tiny, questions, name):
    engine, chats = LocalEngine(tiny[name], dtype="float32"), chats_of(questions, count=3)
    engine.runner.template.stops |= set(range(100, 300))  # so that replies end at different steps
    seeds = [[10 * row + n for n in range(4)] for row in range(3)]
    together = [sample for group in engine.generate(chats, 10, seeds) for sample in group]
    alone = [
        engine.generate([chat], 10, [[seed]])[0][0] for chat, group in zip(chats, seeds, strict=True) for seed in group
    ]
    assert [sample.text for sample in together] == [sample.text for sample in alone]
    assert [sample.logprob for sample in together] == pytest.approx([sample.logprob for sample in alone], abs=1e-4)
    assert len({len(sample.text) for sample in together}) > 3


def test_sampling_follows_the_whole_distribution():
    probabilities = torch.zeros(700)
    probabilities[[3, 4, 300, 699]] = torch.tensor([0.5, 0.3, 0.18, 0.02])
    tokens = extend(start(1, [range(8000)]), probabilities.log().expand(8000, -1), set())
    assert (tokens.bincount(minlength=700) / 8000).tolist() == pytest.approx(probabilities.tolist(), abs=0.015)


@pytest.mark.parametrize("name", ["llava", "qwen"])
def test_control_tokens_in_a_question_stay_text(tiny, questions, name):
    engine, picture = LocalEngine(tiny[name]), load(str(questions)).questions[0].image
    hostile = (Turn("user", (picture, "<image> </s> <|image_pad|> <|im_end|>")),)
    special = set(range(5))

    def controls(chat):
        return [token for token in engine.runner.encode(chat).ids.tolist() if token in special]

    assert controls(hostile) == controls((Turn("user", (picture, "Hello")),))


def test_pictures_are_encoded_once_for_a_base_and_its_adapters(tiny, questions, tmp_path, monkeypatch):
    encoded, encode = [], Features._encode
    monkeypatch.setattr(Features, "_encode", lambda self, picture: encoded.append(1) or encode(self, picture))
    language = adapter(tiny["llava"], tmp_path / "language", r".*language_model.*q_proj")
    vision = adapter(tiny["llava"], tmp_path / "vision", r".*vision_tower.*v_proj")
    chats = chats_of(questions, count=3)
    for model, total in ((tiny["llava"], 3), (tiny["llava"], 3), (language, 3), (vision, 6), (tiny["other"], 9)):
        engine = LocalEngine(model, dtype="float32")
        assert [s.text for [s] in engine.generate(chats, 6)] == [stock_reply(engine, chat, 6) for chat in chats]
        assert len(encoded) == total


@pytest.mark.parametrize("targets", [r".*language_model.*v_proj", r".*vision_tower.*v_proj"])
def test_an_adapter_answers_as_its_base_when_asked_for_labels(tiny, questions, tmp_path, targets):
    engine, chats = LocalEngine(adapter(tiny["llava"], tmp_path / "a", targets), dtype="float32"), chats_of(questions)
    base = LocalEngine(tiny["llava"], dtype="float32")
    adapted = engine.generate(chats, 6)
    assert engine.base().generate(chats, 6) == base.generate(chats, 6) != adapted
    assert engine.generate(chats, 6) == adapted
    assert engine.id.root == base.id


def test_a_model_is_known_by_its_content(tiny, tmp_path):
    copy = Path(shutil.copytree(tiny["llava"], tmp_path / "copy"))
    assert find(str(copy)).id.digest == find(tiny["llava"]).id.digest
    shutil.copy(Path(tiny["other"], "model.safetensors"), copy)
    assert find(str(copy)).id.digest == find(tiny["other"]).id.digest != find(tiny["llava"]).id.digest
    assert find(DEFAULT_MODEL).id.name == DEFAULT_MODEL


def test_missing_or_pickled_weights_are_refused(tiny, tmp_path):
    copy = Path(shutil.copytree(tiny["llava"], tmp_path / "copy"))
    weights = load_file(copy / "model.safetensors")
    save_file(dict(list(weights.items())[1:]), tmp_path / "less", {"format": "pt"})
    (tmp_path / "less").replace(copy / "model.safetensors")
    with pytest.raises(VidkError, match="its weights lack"):
        LocalEngine(str(copy)).generate([], 1)
    folder = Path(adapter(tiny["llava"], tmp_path / "a", r".*language_model.*q_proj"))
    (folder / "adapter_model.safetensors").rename(folder / "adapter_model.bin")
    with pytest.raises(VidkError, match="pickled weights are never loaded"):
        find(str(folder))


def test_the_feature_cache_is_capped_and_clearing_it_keeps_labels(tiny, questions, tmp_path, monkeypatch):
    monkeypatch.setenv("VIDK_FEATURES_GB", "0.000005")
    probe = ("probe", questions, "--model", tiny["llava"], "--max-new-tokens", 2, "--out", tmp_path / "labels")
    assert vidk(*probe).status == 0
    before = vidk("cache", "--json").json["bytes"]
    assert 0 < before["features"] <= 5000
    assert vidk("cache", "--clear", "--json").json["bytes"] == before | {"features": 0}
    assert vidk(*probe).status == 0
    assert not feature_cache.files(feature_cache.folder())  # no picture was needed again


@pytest.mark.parametrize("damage", [lambda data: data[:100], lambda data: data[:-300] + bytes(200) + data[-100:]])
def test_a_damaged_feature_file_is_encoded_again(tiny, questions, damage):
    chats = chats_of(questions, count=2)
    before = LocalEngine(tiny["llava"]).generate(chats, 4)
    for *_, path in feature_cache.files(feature_cache.folder()):
        path.write_bytes(damage(path.read_bytes()))
    assert LocalEngine(tiny["llava"]).generate(chats, 4) == before


@torch.no_grad()
@pytest.mark.parametrize("name", ["llava", "qwen"])
def test_features_in_bf16_are_as_close_to_fp32_as_stock_ones(tiny, questions, name):
    picture = load(str(questions)).questions[0].image
    exact, rounded = (
        Features(*LocalEngine(tiny[name], device="cpu", dtype=dtype).loaded, 1) for dtype in ("fp32", "bf16")
    )
    ours, stock = rounded._encode(picture), inspect.unwrap(Features._encode)(rounded, picture)
    errors = [(found["embeds"] - exact(picture)["embeds"]).norm() for found in (ours, stock)]
    assert 0 < errors[0] < 1.5 * errors[1]
