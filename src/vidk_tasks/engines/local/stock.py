"""The stock runner: the stock processor and `generate`, for any architecture."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from vidk_tasks.engines.local.sampling import Generation, extend
from vidk_tasks.engines.local.tokens import Template
from vidk_tasks.prompts.chat import Chat, pictures

Completions = Sequence[Sequence[list[int]]]
"""For each chat, the tokens of each of its completions."""


class Forced(NamedTuple):
    """A forward pass over given completions, and where each of their tokens is predicted."""

    inputs: dict[str, Any]
    rows: list[int]
    """For each completion, its row in the batch..."""
    columns: list[list[int]]
    """...the columns of the logits that predict its tokens, counted from the end..."""
    tokens: list[list[int]]

    def logprobs(self, model: Any) -> list[Tensor]:
        """The log-probabilities of each completion's tokens."""
        logits = model(**self.inputs, use_cache=False).logits
        rows = [row for row, tokens in zip(self.rows, self.tokens, strict=True) for _ in tokens]
        picked = logits[rows, [column for columns in self.columns for column in columns]].float()
        targets = torch.tensor([token for tokens in self.tokens for token in tokens], device=picked.device)
        losses = torch.nn.functional.cross_entropy(picked, targets, reduction="none")
        return list((-losses).split([len(tokens) for tokens in self.tokens]))


class StockRunner:
    def __init__(self, model: Any, processor: Any) -> None:
        """`model` is the transformers model, with any adapter already inside it."""
        self.model, self.processor = model, processor
        self.template = Template(model, processor)
        self.depth = round(model.config.get_text_config().num_hidden_layers * 2 / 3)
        """How many layers lie below the hidden state that is read."""

    def length(self, chat: Chat) -> int:
        """Of the prompt, in tokens."""
        return self.inputs([chat])["input_ids"].shape[1]

    def generate(
        self, chats: Sequence[Chat], replies: list[Generation], max_new_tokens: int, temperature: float = 1.0
    ) -> list[int]:
        """Complete `replies`, of which every chat has as many. Gives the prompts' lengths."""

        def choose(_: Tensor, logits: Tensor) -> Tensor:
            tokens = extend(replies, logits, self.template.stops, temperature)
            return torch.full_like(logits, -torch.inf).scatter(1, tokens[:, None], 0.0)

        sampling = {"do_sample": True, "repetition_penalty": 1.0, "num_return_sequences": len(replies) // len(chats)}
        inputs = self.inputs(chats)
        self.template.check_fits(inputs["input_ids"].shape[1] + max_new_tokens)
        self.model.generate(
            **inputs,
            **(sampling if replies[0].rng else {"do_sample": False}),
            num_beams=1,
            max_new_tokens=max_new_tokens,
            eos_token_id=list(self.template.stops),
            logits_processor=[choose],
        )
        return inputs["attention_mask"].sum(dim=1).tolist()

    def force(self, chats: Sequence[Chat], completions: Completions) -> Forced:
        """A row for each completion, padded on the right so that positions need no care."""
        tokens = [ids for group in completions for ids in group]
        inputs = self.inputs([chat for chat, group in zip(chats, completions, strict=True) for _ in group], "right")
        lengths, shape = inputs["attention_mask"].sum(dim=1).tolist(), inputs["input_ids"].shape
        room = max(map(len, tokens))
        for name, value in inputs.items():
            if isinstance(value, Tensor) and value.shape == shape:
                fill = self.template.tokenizer.pad_token_id if name == "input_ids" else 0
                inputs[name] = torch.nn.functional.pad(value, (0, room), value=fill)
        columns, width = [], shape[1] + room
        for row, (length, ids) in enumerate(zip(lengths, tokens, strict=True)):
            inputs["input_ids"][row, length : length + len(ids)] = torch.tensor(ids)
            inputs["attention_mask"][row, length : length + len(ids)] = 1
            columns.append([length - 1 + step - width for step in range(len(ids))])
        return Forced(inputs, list(range(len(tokens))), columns, tokens)

    def hidden_states(self, chats: Sequence[Chat]) -> Tensor:
        """`[chat, feature]`, at each prompt's last token."""
        states = []
        for chat in chats:
            inputs = self.inputs([chat])
            self.template.check_fits(inputs["input_ids"].shape[1])
            output = self.model.base_model(**inputs, output_hidden_states=True, use_cache=False)
            states.append(output.hidden_states[self.depth][0, -1].clone())
        return torch.stack(states)

    def inputs(self, chats: Sequence[Chat], padding_side: str = "left") -> dict[str, Any]:
        texts = [self.template.text(chat) for chat in chats]
        images = [[picture.open() for picture in pictures(chat)] for chat in chats]
        inputs = self.processor(
            text=texts,
            images=images if any(images) else None,
            add_special_tokens=self.template.adds_special_tokens(texts[0]),
            padding=True,
            padding_side=padding_side,
            return_tensors="pt",
        )
        return dict(inputs.to(self.model.device, dtype=self.model.dtype))
