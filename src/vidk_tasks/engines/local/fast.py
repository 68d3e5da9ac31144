"""The fast runner: every picture, prompt and demonstration goes through the model once.

Sequences that share tokens are packed into one row, and a mask lets each token see only its own ancestors.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import DynamicCache

from vidk_tasks.engines.local.features import Features
from vidk_tasks.engines.local.sampling import Generation, extend
from vidk_tasks.engines.local.stock import Completions, Forced, StockRunner
from vidk_tasks.prompts.chat import Chat, pictures

_ARCHITECTURES = ("idefics3", "smolvlm", "llava", "qwen2_5_vl")
_SHAPES_LOGITS = (
    *("bad_words_ids", "begin_suppress_tokens", "suppress_tokens", "no_repeat_ngram_size", "sequence_bias"),
    *("forced_bos_token_id", "forced_eos_token_id", "min_length", "min_new_tokens", "guidance_scale"),
    *("exponential_decay_length_penalty", "watermarking_config", "stop_strings"),
)
_PREFILL_TOKENS = 400
"""Short prompts are prefilled together up to about here, past which attention across them costs more."""
_ALL = -1

Layers = list[tuple[Tensor, Tensor]]


class Encoded(NamedTuple):
    ids: Tensor
    embeds: Tensor
    positions: Tensor
    """`[axis, token]`: one axis, or Qwen's three."""
    shared: int
    """The tokens before the last picture, which other questions' prompts begin with too."""


def runner_for(model: Any, processor: Any, features_gb: float) -> StockRunner:
    config = model.config
    windowed = getattr(config.get_text_config(), "sliding_window", None)
    shaped = any(getattr(model.generation_config, name, None) for name in _SHAPES_LOGITS)
    fast = config.model_type in _ARCHITECTURES and not windowed and not shaped
    return FastRunner(model, processor, features_gb) if fast else StockRunner(model, processor)


class FastRunner(StockRunner):
    def __init__(self, model: Any, processor: Any, features_gb: float) -> None:
        super().__init__(model, processor)
        self._features = Features(model, processor, features_gb)
        self._decoder = getattr(model.model, "text_model", None) or model.model.language_model
        self._prefix: tuple[Tensor, Layers] | None = None

    def length(self, chat: Chat) -> int:
        return len(self.encode(chat).ids)

    @torch.no_grad()
    def encode(self, chat: Chat) -> Encoded:
        model, image_token = self.model, self.model.config.image_token_id
        images = [self._features(picture) for picture in pictures(chat)]
        tokens: list[int] = []
        shared, remaining = 0, iter(images)
        for token in self.template.ids(self.template.text(chat)):
            if token == image_token:
                shared = len(tokens)
                tokens += next(remaining)["ids"].tolist()
            else:
                tokens.append(token)
        ids = torch.tensor(tokens, device=model.device)
        embeds = model.get_input_embeddings()(ids)
        positions = torch.arange(len(ids), device=model.device)[None]
        if images:
            embeds[ids == image_token] = torch.cat([image["embeds"] for image in images]).to(embeds)
        if hasattr(model.model, "get_rope_index"):
            grids = torch.cat([image["image_grid_thw"] for image in images]).to(ids) if images else None
            positions = model.model.get_rope_index(ids[None], (ids == image_token).int()[None], grids)[0][:, 0]
        return Encoded(ids, embeds, positions, shared)

    def generate(
        self, chats: Sequence[Chat], replies: list[Generation], max_new_tokens: int, temperature: float = 1.0
    ) -> list[int]:
        prompts = [self.encode(chat) for chat in chats]
        self.template.check_fits(max(len(prompt.ids) for prompt in prompts) + max_new_tokens)
        cache, owners, hidden = self._prefill(prompts)
        device = owners.device
        # Each cached token belongs to a prompt and to a reply, or to all of them.
        owners = torch.stack([owners, torch.full_like(owners, _ALL)])
        active = torch.tensor([[reply.prompt, index] for index, reply in enumerate(replies)], device=device).T
        ends = torch.stack([prompt.positions.max() + 1 for prompt in prompts])
        logits = self.model.get_output_embeddings()(hidden)[active[0]]
        for step in range(max_new_tokens):
            growing = [replies[index] for index in active[1].tolist()]
            tokens = extend(growing, self._penalised(logits, growing, prompts), self.template.stops, temperature)
            going = torch.tensor([not reply.finished for reply in growing], device=device)
            if step + 1 == max_new_tokens or not going.any():
                break
            active, owners = active[:, going], torch.cat([owners, active[:, going]], dim=1)
            mask = _sees(active, owners)
            if (needed := mask.any(dim=0)).float().mean() < 0.75:  # forget what only finished replies saw
                kept = needed[: cache.get_seq_length()]
                cache = DynamicCache([(k[:, :, kept], v[:, :, kept]) for k, v, *_ in cache])
                owners, mask = owners[:, needed], mask[:, needed]
            positions = (ends[active[0]] + step).expand(len(prompts[0].positions), -1)
            hidden = self._run(self.model.get_input_embeddings()(tokens[going]), positions, mask, cache)
            logits = self.model.get_output_embeddings()(hidden)
        return [len(prompt.ids) for prompt in prompts]

    def force(self, chats: Sequence[Chat], completions: Completions) -> Forced:
        """A row `[padding | prompt | completion | completion ...]` for each chat."""
        embed, device = self.model.get_input_embeddings(), self.model.device
        embeds, positions, owners, rows, columns = [], [], [], [], []
        for row, (chat, group) in enumerate(zip(chats, completions, strict=True)):
            prompt = self.encode(chat)
            fed = [ids[:-1] for ids in group]  # nothing is predicted from a completion's last token
            steps = torch.tensor([step for ids in fed for step in range(len(ids))], dtype=torch.long, device=device)
            tail = torch.tensor([token for ids in fed for token in ids], dtype=torch.long, device=device)
            embeds.append(torch.cat([prompt.embeds, embed(tail).detach()]))
            later = (prompt.positions.max() + 1 + steps).expand(len(prompt.positions), -1)
            positions.append(torch.cat([prompt.positions, later], dim=1).T)
            owners.append(torch.tensor([_ALL] * len(prompt.ids) + [n for n, ids in enumerate(fed) for _ in ids]))
            column = -len(tail)
            for ids in fed:
                rows.append(row)
                columns.append([-len(tail) - 1, *range(column, column + len(ids))])
                column += len(ids)
        owner = _left_padded(owners, _ALL - 1).to(device)
        mask = ((owner[:, :, None] == owner[:, None]) | (owner[:, None] == _ALL)).tril()
        inputs = {
            "inputs_embeds": _left_padded(embeds),
            "position_ids": _left_padded(positions).permute(2, 0, 1).squeeze(0),
            "attention_mask": self._additive(mask)[:, None],
            # As a number it would slice, and for a slice torch copies the head's weights once a row.
            "logits_to_keep": torch.arange(min(first for first, *_ in columns), 0, device=device),
        }
        return Forced(inputs, rows, columns, [ids for group in completions for ids in group])

    def hidden_states(self, chats: Sequence[Chat]) -> Tensor:
        prompts, states = [self.encode(chat) for chat in chats], []
        self.template.check_fits(max(len(prompt.ids) for prompt in prompts))
        skip, _ = self._shared_prefix(prompts)
        with self._decoder.layers[self.depth - 1].register_forward_hook(lambda *call: states.append(call[2][0])):
            self._prefill(prompts)
        return torch.stack([part[-1] for part in torch.cat(states).split([len(p.ids) - skip for p in prompts])])

    def _prefill(self, prompts: Sequence[Encoded]) -> tuple[Any, Tensor, Tensor]:
        """The prompts' keys and values in one row, each token's prompt, and each prompt's last hidden state."""
        skip, prefix = self._shared_prefix(prompts)
        lengths = [len(prompt.ids) - skip for prompt in prompts]
        owners = torch.tensor([_ALL] * skip + [n for n, length in enumerate(lengths) for _ in range(length)])
        owners = owners.to(self.model.device)
        parts, last = [prefix] if skip else [], []
        size = max(1, _PREFILL_TOKENS // max(lengths))
        for first in range(0, len(prompts), size):
            group, cache = prompts[first : first + size], DynamicCache(prefix or None)
            visible = owners[(owners == _ALL) | ((owners >= first) & (owners < first + size))][None]
            hidden = self._run(
                torch.cat([prompt.embeds[skip:] for prompt in group]),
                torch.cat([prompt.positions[:, skip:] for prompt in group], dim=1),
                _sees(visible[:, skip:], visible).tril(skip),
                cache,
            )
            last += [part[-1] for part in hidden.split(lengths[first : first + size])]
            parts.append([(k[:, :, skip:], v[:, :, skip:]) for k, v, *_ in cache])
        layers = [
            tuple(torch.cat(half, dim=2) for half in zip(*layer, strict=True)) for layer in zip(*parts, strict=True)
        ]
        return DynamicCache(layers), owners, torch.stack(last)

    def _shared_prefix(self, prompts: Sequence[Encoded]) -> tuple[int, Layers]:
        """The demonstrations' keys and values, kept from batch to batch."""
        first = prompts[0]
        embeds = first.embeds[: first.shared]
        if not first.shared or not all(torch.equal(p.embeds[: p.shared], embeds) for p in prompts):
            return 0, []
        if self._prefix is None or not torch.equal(self._prefix[0], embeds):
            cache, mask = DynamicCache(), embeds.new_ones(len(embeds), len(embeds), dtype=torch.bool).tril()
            self._run(embeds, first.positions[:, : first.shared], mask, cache)
            self._prefix = embeds, [(k, v) for k, v, *_ in cache]
        return first.shared, self._prefix[1]

    def _run(self, embeds: Tensor, positions: Tensor, mask: Tensor, cache: Any) -> Tensor:
        return self._decoder(
            inputs_embeds=embeds[None],
            position_ids=positions[:, None].squeeze(0),
            attention_mask=self._additive(mask)[None, None],
            cache=cache,
            use_cache=True,
        ).last_hidden_state[0]

    def _additive(self, mask: Tensor) -> Tensor:
        dtype = self.model.dtype
        return torch.zeros_like(mask, dtype=dtype).masked_fill_(~mask, torch.finfo(dtype).min)

    def _penalised(self, logits: Tensor, replies: Sequence[Generation], prompts: Sequence[Encoded]) -> Tensor:
        """Stock greedy decoding applies the model's own repetition penalty, and Qwen2.5-VL has one."""
        penalty = self.model.generation_config.repetition_penalty or 1
        if penalty == 1 or replies[0].rng:
            return logits
        logits = logits.float()
        for row, reply in zip(logits, replies, strict=True):
            seen = prompts[reply.prompt].ids.tolist() + reply.tokens
            row[seen] = torch.where(row[seen] < 0, row[seen] * penalty, row[seen] / penalty)
        return logits


def _sees(queries: Tensor, keys: Tensor) -> Tensor:
    """`[query, key]`, from the owners `[level, token]` of each."""
    return ((keys[:, None] == queries[:, :, None]) | (keys[:, None] == _ALL)).all(dim=0)


def _left_padded(rows: list[Tensor], value: int = 0) -> Tensor:
    return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=value, padding_side="left")
