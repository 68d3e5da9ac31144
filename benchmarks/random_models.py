"""Models with random weights and their real architectures' chat templates, for tests and benchmarks."""

from pathlib import Path

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from vidk_tasks.prompts import INSTRUCTIONS
from vidk_tasks.sources import DEMO

# As LLaVA-1.5's: no BOS, no EOS, and a space after every text.
LLAVA_TEMPLATE = (
    "{% for m in messages %}{{ m.role | upper }}: "
    "{% for part in m.content if part.type == 'image' %}{{ '<image>\\n' }}{% endfor %}"
    "{% for part in m.content if part.type == 'text' %}{{ part.text }} {% endfor %}"
    "{% endfor %}{% if add_generation_prompt %}ASSISTANT:{% endif %}"
)
QWEN_TEMPLATE = (
    "{{ '<|im_start|>system\\nYou are a helpful assistant.<|im_end|>\\n' }}"
    "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' }}{% for part in m.content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}{{ '<|im_end|>\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)
TINY = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}


def llava(folder: Path, text=TINY, vision=TINY, pixels=28, seed=0, tiled=False) -> Path:
    """LLaVA-1.5, or with `tiled` LLaVA-NeXT, which has no fast path."""
    core = _bpe(["<unk>", "<s>", "</s>", "<pad>", "<image>"])
    core.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 1)])
    tokenizer = hf.PreTrainedTokenizerFast(
        tokenizer_object=core,
        bos_token="<s>",
        eos_token="</s>",
        pad_token="<pad>",
        extra_special_tokens={"image_token": "<image>"},
    )
    grid = {"image_grid_pinpoints": [[pixels, pixels], [pixels, 2 * pixels]]} if tiled else {}
    family = "LlavaNext" if tiled else "Llava"
    images = hf.LlavaNextImageProcessor if tiled else hf.CLIPImageProcessor
    processor = getattr(hf, f"{family}Processor")(
        image_processor=images(size={"shortest_edge": pixels}, crop_size={"height": pixels, "width": pixels}, **grid),
        tokenizer=tokenizer,
        patch_size=14,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=LLAVA_TEMPLATE,
    )
    config = getattr(hf, f"{family}Config")(
        text_config=hf.LlamaConfig(**text, vocab_size=len(tokenizer), pad_token_id=3, initializer_range=_spread(text)),
        vision_config=hf.CLIPVisionConfig(**vision, image_size=pixels, patch_size=14),
        image_token_index=4,
        **grid,
    )
    return _save(folder, config, processor, seed, bos_token_id=1, eos_token_id=2, pad_token_id=3)


def qwen(folder: Path, seed=0) -> Path:
    special = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>"]
    special += ["<|image_pad|>", "<|video_pad|>"]
    tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=_bpe(special), eos_token=special[2], pad_token=special[0])
    processor = hf.Qwen2_5_VLProcessor(
        image_processor=hf.Qwen2VLImageProcessor(size={"shortest_edge": 56 * 56, "longest_edge": 84 * 112}),
        video_processor=hf.Qwen2VLVideoProcessor(),
        tokenizer=tokenizer,
        chat_template=QWEN_TEMPLATE,
    )
    rope = {"rope_type": "default", "rope_theta": 10000.0, "mrope_section": [2, 3, 3]}
    ids = {"bos_token_id": 0, "eos_token_id": 2, "pad_token_id": 0}
    config = hf.Qwen2_5_VLConfig(
        text_config={
            **TINY,
            **ids,
            "num_key_value_heads": 2,
            "vocab_size": len(tokenizer),
            "rope_parameters": rope,
            "initializer_range": _spread(TINY),
        },
        vision_config={
            "depth": 2,
            "hidden_size": 32,
            "intermediate_size": 64,
            "num_heads": 2,
            "out_hidden_size": 64,
            "fullatt_block_indexes": [1],
            "initializer_range": 0.1,
        },
        vision_start_token_id=3,
        vision_end_token_id=4,
        image_token_id=5,
        video_token_id=6,
    )
    return _save(folder, config, processor, seed, eos_token_id=[2, 0], pad_token_id=0, repetition_penalty=1.05)


def _spread(text) -> float:
    """Wide enough that a tiny model's replies depend on its input."""
    return text["hidden_size"] ** -0.5


def _bpe(special: list[str]) -> Tokenizer:
    core = Tokenizer(models.BPE())
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    corpus = [
        *(DEMO / "questions.jsonl").read_text().splitlines(),
        *INSTRUCTIONS.values(),
        "USER: ASSISTANT: I don't know.",
    ]
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    core.train_from_iterator(
        corpus,
        trainers.BpeTrainer(vocab_size=1000, special_tokens=special, initial_alphabet=alphabet, show_progress=False),
    )
    return core


def _save(folder: Path, config, processor, seed: int, **generation) -> Path:
    torch.manual_seed(seed)
    model = hf.AutoModelForImageTextToText.from_config(config)
    with torch.no_grad():  # a sharp head, which LoRA cannot reach, lets a tiny model learn to be certain
        model.get_output_embeddings().weight.normal_(std=3 * config.text_config.hidden_size**-0.5)
    model.generation_config = hf.GenerationConfig(**generation)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder
