"""Which words a masked language model expects in a gap."""

import math
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from feint.models import families, hub
from feint.models.batching import Tokens
from feint.models.kernels import FastLinear, fast_dtype
from feint.models.runner import Runner


class Gap(NamedTuple):
    before: str
    after: str
    hint: str = ""
    """Shown first, as a sentence of its own. The unmasked sentence steers the fills toward its meaning."""
    words: tuple[str, ...] = ()
    """Words to rate, whether or not they are among the best."""
    top: int = 0
    """How many of the best whole words to add."""


class Fit(NamedTuple):
    log_probability: float
    rank: int
    """Among whole words, from 0."""


class MaskedLM:
    def __init__(self, name: str) -> None:
        self._runner = Runner(*hub.load(name, "AutoModelForMaskedLM"))
        self._tokenizer = self._runner.tokenizer
        self._head = families.masked_lm_head(self._runner.model) if self._runner.can_pack else None
        self._projection = self._head and FastLinear(self._head[1], dtype=fast_dtype())

    def __call__(self, gaps: Sequence[Gap]) -> list[dict[str, Fit]]:
        """For each gap, the fit of its `words` that are a single token, and of its `top` best."""
        tokens, masks = self._encode(gaps)
        if self._head and self._projection:
            transform, projection = self._head[0], self._projection
            logits = self._runner.packed(tokens, lambda states: projection(transform(states)), masks)
        else:
            logits = [
                self._runner.fast([text], lambda output, mask=mask: output.logits[:, mask])[0]  # type: ignore[misc]
                for text, mask in zip(tokens, masks, strict=True)
            ]
        return [self._rate(gap, row) for gap, row in zip(gaps, logits, strict=True)]

    def _encode(self, gaps: Sequence[Gap]) -> tuple[list[Tokens], list[int]]:
        mask = self._tokenizer.mask_token
        # A space before the mask makes a byte-level vocabulary offer words, not endings.
        masked = [f"{gap.before.replace(mask, '').rstrip()} {mask}{gap.after.replace(mask, '')}" for gap in gaps]
        tokens = [
            self._runner.tokens(self._runner.encode([(gap.hint, text) if gap.hint else (text,)]))[0]
            for gap, text in zip(gaps, masked, strict=True)
        ]
        mask_id = self._tokenizer.mask_token_id
        for text in tokens:
            if mask_id not in text.ids:  # Cut off by the window: the gap then follows what is left.
                text.ids[-2] = mask_id
        return tokens, [len(text.ids) - 1 - text.ids[::-1].index(mask_id) for text in tokens]

    def _rate(self, gap: Gap, logits: Tensor) -> dict[str, Fit]:
        words, ids, index = self._whole_words
        scores = logits[ids] - logits.logsumexp(0)
        chosen = scores.topk(min(gap.top, len(words))).indices.tolist()
        chosen += [index[word] for word in gap.words if word in index]
        values = scores[chosen]
        contenders = scores[scores > min(values.tolist(), default=math.inf)]
        ranks = (contenders > values[:, None]).sum(1).tolist()
        return {words[i]: Fit(*fit) for i, *fit in zip(chosen, values.tolist(), ranks, strict=True)}

    @cached_property
    def _whole_words(self) -> tuple[list[str], Tensor, dict[str, int]]:
        """The tokens that are a word when they follow a space."""
        vocabulary = self._tokenizer.get_vocab()
        marker = next((mark for mark in "Ġ▁" if f"{mark}the" in vocabulary), "")
        found = sorted(
            (token_id, word)
            for token, token_id in vocabulary.items()
            if token.startswith(marker) and (word := token.removeprefix(marker)).isalpha() and word.isascii()
        )
        words = [word for _, word in found]
        return words, torch.tensor([i for i, _ in found]), {word: i for i, word in enumerate(words)}


@cache
def masked_lm(name: str) -> MaskedLM:
    return MaskedLM(name)
