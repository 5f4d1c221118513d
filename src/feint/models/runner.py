"""One Hugging Face encoder with its tokenizer, run as it is or through a fast copy."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from feint.models import families
from feint.models.batching import Tokens, by_length, in_batches
from feint.models.kernels import fast_dtype
from feint.models.packed import PackedEncoder
from feint.text.sample import Texts

BATCH_TOKENS = 1024
"""On a CPU, larger batches fall out of the cache and run no faster."""


class Runner:
    """Never alters or moves the model: dropout is off only for the length of a call."""

    def __init__(
        self, model: Any, tokenizer: Any, *, max_length: int | None = None, truncation: str = "longest_first"
    ) -> None:
        self.model, self.tokenizer, self._truncation = model, tokenizer, truncation
        positions = getattr(model.config, "max_position_embeddings", -1) - families.first_position(model)
        limits = [max_length or 0, tokenizer.model_max_length, positions]
        self.max_length = min((limit for limit in limits if 0 < limit < 10**9), default=None)
        self._modules = list(model.modules())

    def encode(self, batch: Sequence[Texts]) -> Any:
        return self.tokenizer(
            *map(list, zip(*batch, strict=True)),
            truncation=self._truncation if self.max_length else False,
            max_length=self.max_length,
            return_attention_mask=False,
        )

    @staticmethod
    def tokens(encoded: Any) -> list[Tokens]:
        ids = encoded["input_ids"]
        return list(map(Tokens, ids, encoded.get("token_type_ids") or [None] * len(ids)))

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        training = [module for module in self._modules if module.training]
        for module in training:
            module.training = False
        try:
            yield
        finally:
            for module in training:
                module.training = True

    def batches(self, tokens: Sequence[Tokens]) -> Iterator[list[int]]:
        can_pad = getattr(self.model.config, "pad_token_id", None) is not None
        size = BATCH_TOKENS * (1 if self.model.device.type == "cpu" else 16)
        return by_length([len(text.ids) for text in tokens], size if can_pad else 1, padded=True)

    def padded(self, batch: Sequence[Tokens]) -> dict[str, Tensor]:
        """Inputs padded on the right, which keeps every token at the position that it has alone."""
        longest = max(len(text.ids) for text in batch)

        def stack(rows: Sequence[list[int]], fill: int) -> Tensor:
            return torch.tensor([row + [fill] * (longest - len(row)) for row in rows], device=self.model.device)

        inputs = {
            "input_ids": stack([text.ids for text in batch], getattr(self.model.config, "pad_token_id", 0)),
            "attention_mask": stack([[1] * len(text.ids) for text in batch], 0),
        }
        if batch[0].types is not None and self.model.config.model_type != "distilbert":
            inputs["token_type_ids"] = stack([text.types or [] for text in batch], 0)
        return inputs

    def own(self, tokens: Sequence[Tokens], read: Callable[[Any], Tensor]) -> list[Tensor]:
        """For each text, its row of `read(the model's output)`."""
        return self._run_padded(self.model, tokens, read)

    @property
    def has_fast_copy(self) -> bool:
        plain = self.model.device.type == "cpu" and self.model.dtype == torch.float32
        return self.can_pack or (plain and fast_dtype() != torch.float32)

    @cached_property
    def can_pack(self) -> bool:
        return self.model.dtype == torch.float32 and families.is_supported(self.model)

    def fast(self, tokens: Sequence[Tokens], read: Callable[[Any], Tensor]) -> list[Tensor]:
        """As `own`, on a bf16 copy where that is quicker. For models that can't be packed."""
        return self._run_padded(self._narrow_copy if self.has_fast_copy else self.model, tokens, read)

    def packed(
        self, tokens: Sequence[Tokens], head: Callable[[Tensor], Tensor], at: Sequence[int] | None = None
    ) -> list[Tensor]:
        """For each text, `head` of the state of its token `at[i]`, or else of all its tokens."""
        lengths = [len(text.ids) for text in tokens]

        def run(batch: list[int]) -> Sequence[Tensor]:
            texts = [tokens[i] for i in batch]
            if at is None:
                return torch.split(head(self._encoder(texts)).float(), [lengths[i] for i in batch])
            return head(self._encoder(texts, [at[i] for i in batch])).float().unbind()

        with torch.inference_mode(), self.evaluating():
            return in_batches(run, by_length(lengths, BATCH_TOKENS, padded=False))

    def fast_logits(self, tokens: Sequence[Tokens]) -> Tensor:
        """A classifier's logits, [texts, classes], by the quickest way that it has."""
        if self.can_pack:
            return torch.stack(self.packed(tokens, families.classifier_head(self.model), [0] * len(tokens)))
        return torch.stack(self.fast(tokens, lambda output: output.logits))

    def _run_padded(self, model: Any, tokens: Sequence[Tokens], read: Callable[[Any], Tensor]) -> list[Tensor]:
        def run(batch: list[int]) -> Sequence[Tensor]:
            return read(model(**self.padded([tokens[i] for i in batch]))).float().cpu().unbind()

        with torch.no_grad(), self.evaluating():
            return in_batches(run, self.batches(tokens))

    @cached_property
    def _encoder(self) -> PackedEncoder:
        return PackedEncoder(self.model, fast_dtype())

    @cached_property
    def _narrow_copy(self) -> Any:
        return copy.deepcopy(self.model).to(fast_dtype()).eval()
