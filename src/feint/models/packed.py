"""A BERT-style encoder run with no padding, and with its last layer computed only where it is read."""

from collections.abc import Sequence
from itertools import chain, groupby
from typing import Any

import torch
from torch import Tensor, nn

from feint.models import families
from feint.models.batching import Tokens
from feint.models.kernels import FastLinear


class PackedEncoder:
    """Holds copies of the large weights and only reads the rest, so the model is left as it was."""

    def __init__(self, model: Any, dtype: torch.dtype) -> None:
        self._embeddings = model.base_model.embeddings
        self._has_types = model.config.model_type != "distilbert"
        self._first_position = families.first_position(model)
        with torch.inference_mode():
            self._layers = [_Layer(block, model, dtype) for block in families.blocks(model)]

    def __call__(self, batch: Sequence[Tokens], read: Sequence[int] | None = None) -> Tensor:
        """The state of token `read[i]` of each text, or else of all tokens, end to end.

        Texts of equal length should be neighbours: each such run shares one attention call.
        """
        lengths = [len(tokens.ids) for tokens in batch]
        inputs = {
            "input_ids": chain.from_iterable(tokens.ids for tokens in batch),
            "position_ids": chain.from_iterable(
                range(self._first_position, self._first_position + length) for length in lengths
            ),
        }
        if self._has_types and batch[0].types is not None:
            inputs["token_type_ids"] = chain.from_iterable(tokens.types or () for tokens in batch)
        states = self._embeddings(**{name: torch.tensor([list(ids)]) for name, ids in inputs.items()})[0]
        runs = [(len(list(run)), length) for length, run in groupby(lengths)]
        for layer in self._layers[:-1]:
            states = layer(states, runs, None)
        if read is None:
            return self._layers[-1](states, runs, None)
        offsets = torch.tensor([0, *lengths[:-1]]).cumsum(0)
        return self._layers[-1](states, runs, (torch.tensor(read), offsets))


class _Layer:
    def __init__(self, block: families.Block, model: Any, dtype: torch.dtype) -> None:
        self._block, self._heads = block, model.config.num_attention_heads
        self._query = FastLinear(block.query, dtype=dtype)
        self._key_value = FastLinear(block.key, block.value, dtype=dtype)
        self._mix = FastLinear(block.mix, dtype=dtype)
        self._expand = FastLinear(block.expand, dtype=dtype, gelu=True)
        self._contract = FastLinear(block.contract, dtype=dtype)
        relative = model.config.model_type == "deberta-v2"
        self._relative = _RelativePositions(block, model, dtype) if relative else None

    def __call__(self, states: Tensor, runs: Sequence[tuple[int, int]], read: tuple[Tensor, Tensor] | None) -> Tensor:
        keys_values = self._key_value(states).split([count * length for count, length in runs])
        if read is not None:
            states = states[read[0] + read[1]]
        asked = [count * (length if read is None else 1) for count, length in runs]
        positions = [None] * len(runs) if read is None else read[0].split(asked)
        attended = [
            self._attend(queries, key_value, count, position)
            for queries, key_value, (count, _), position in zip(
                self._query(states).split(asked), keys_values, runs, positions, strict=True
            )
        ]
        # The running state stays in the model's own precision, which halves the error of bf16.
        states = self._block.attention_norm(states + self._mix(torch.cat(attended)))
        normed: Tensor = self._block.output_norm(states + self._contract(self._expand(states)))
        return normed

    def _attend(self, queries: Tensor, keys_values: Tensor, count: int, position: Tensor | None) -> Tensor:
        width = queries.shape[1] // self._heads
        query = queries.view(count, -1, self._heads, width).transpose(1, 2)
        key, value = keys_values.view(count, -1, 2, self._heads, width).permute(2, 0, 3, 1, 4)
        bias, scale = None, width**-0.5
        if self._relative:
            scale = (3 * width) ** -0.5
            bias = self._relative(query, key, position) * scale
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, bias, scale=scale)
        return mixed.transpose(1, 2).reshape(queries.shape)


class _RelativePositions:
    """DeBERTa's attention between contents and distances, with the distances projected once."""

    def __init__(self, block: families.Block, model: Any, dtype: torch.dtype) -> None:
        self._encoder = model.base_model.encoder
        table = self._encoder.get_rel_embedding()
        shape = (len(table), model.config.num_attention_heads, -1)
        self._keys = block.key(table).view(shape).permute(1, 2, 0).to(dtype)
        self._queries = block.query(table).view(shape).permute(1, 2, 0).to(dtype)

    def __call__(self, query: Tensor, key: Tensor, position: Tensor | None) -> Tensor:
        count, heads, length, _ = key.shape
        size = self._keys.shape[2]
        slots = (self._encoder.get_rel_pos(key)[0] + size // 2).clamp(0, size - 1)
        low, high = int(slots[0, -1]), int(slots[-1, 0]) + 1
        slots = (slots[None] if position is None else slots[position][:, None]) - low
        slots = slots[:, None].expand(count, heads, -1, length)
        to_distance = (query @ self._keys[:, :, low:high]).gather(3, slots)
        from_distance = (key @ self._queries[:, :, low:high]).transpose(2, 3).gather(2, slots)
        return torch.add(to_distance, from_distance)
