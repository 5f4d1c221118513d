"""Gradients at a model's input embeddings, mapped from tokens back to spans of the original."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from feint.models.batching import Tokens
from feint.models.kernels import fast_dtype
from feint.models.runner import Runner
from feint.protocol.outputs import Floats
from feint.protocol.victim import GradientQuery
from feint.text.edits import Edit, moved
from feint.text.sample import Span
from feint.text.words import whole_words


def differentiate(runner: Runner, batch: Sequence[Tokens], loss: Callable[[Any], Tensor]) -> tuple[Floats, Floats]:
    """Each token's vector and the gradient of `loss(the model's output)` there: [texts, tokens, width]."""
    leaves: list[Tensor] = []

    def cut(_module: Any, _inputs: Any, vectors: Tensor) -> Tensor:
        leaves.append(vectors.detach().requires_grad_())
        return leaves[-1].clone()

    # A gradient only orders candidates, so bf16 is precise enough.
    narrow = runner.has_fast_copy and fast_dtype() == torch.bfloat16
    with (
        runner.model.get_input_embeddings().register_forward_hook(cut),
        runner.evaluating(),
        torch.inference_mode(False),
        torch.enable_grad(),
    ):
        with torch.autocast("cpu", torch.bfloat16, enabled=narrow):
            output = runner.model(**runner.padded(batch))
        (slopes,) = torch.autograd.grad(loss(output), leaves[0])
    return leaves[0].detach().float().cpu().numpy(), slopes.float().cpu().numpy()


class TokenSlopes:
    def __init__(self, runner: Runner, query: GradientQuery, encoding: Any, vectors: Floats, slopes: Floats) -> None:
        self._runner, self._fields, self._change = runner, query.sample.fields, query.change
        self._slopes, self._pull = slopes, (vectors * slopes).sum(1)
        names, offsets = list(self._fields), np.array(encoding.offsets)
        owners = np.array([-1 if field is None else field for field in encoding.sequence_ids])
        self._tokens = {name: (np.flatnonzero(owners == i), offsets[owners == i]) for i, name in enumerate(names)}

    def saliency(self, spans: Sequence[Span]) -> Floats:
        return np.array([np.linalg.norm(self._slopes[self._under(span)].sum(0)) for span in spans])

    def estimate(self, edits: Sequence[Edit]) -> Floats:
        if not edits:
            return np.zeros(0)
        spans, rewritten = zip(*map(self._whole_words, edits), strict=True)
        pieces = self._runner.tokenizer(list(rewritten), add_special_tokens=False)["input_ids"]
        weights = self._runner.model.get_input_embeddings().weight
        with torch.no_grad():
            flat = torch.tensor([piece for word in pieces for piece in word], dtype=torch.long, device=weights.device)
            starts = torch.tensor([0, *map(len, pieces[:-1])], device=weights.device).cumsum(0)
            means = torch.nn.functional.embedding_bag(flat, weights, starts, mode="mean").float().cpu().numpy()
        under = {span: self._under(span) for span in set(spans)}
        totals = {span: (self._slopes[found].sum(0), self._pull[found].sum()) for span, found in under.items()}
        return np.array([mean @ totals[span][0] - totals[span][1] for span, mean in zip(spans, means, strict=True)])

    def _whole_words(self, edit: Edit) -> tuple[Span, str]:
        """One letter changes all of a word's tokens, and the space before it is part of the first."""
        field, start, end, words = whole_words(self._fields, edit)
        return Span(field, start, end), " " * (self._fields[field][start - 1 : start] == " ") + words

    def _under(self, span: Span) -> Any:
        """The indexes of the tokens that overlap a span."""
        field, start, end = moved(span, self._change)
        indexes, offsets = self._tokens[field]
        return indexes[(offsets[:, 0] < max(end, start + 1)) & (offsets[:, 1] > start)]
