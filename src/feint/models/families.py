"""Where each family of encoders keeps the parts that `PackedEncoder` runs."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

from torch import Tensor, nn


class Block(NamedTuple):
    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    mix: nn.Linear
    attention_norm: nn.LayerNorm
    expand: nn.Linear
    contract: nn.Linear
    output_norm: nn.LayerNorm


_BERT_BLOCK = (
    "attention.self.query{0} attention.self.key{0} attention.self.value{0} attention.output.dense "
    "attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm"
)
_DISTILBERT_BLOCK = (
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
    "sa_layer_norm ffn.lin1 ffn.lin2 output_layer_norm"
)
_ROBERTA_TYPES = ("roberta", "xlm-roberta", "camembert")
_BLOCKS = {
    **dict.fromkeys(("bert", *_ROBERTA_TYPES), ("encoder.layer", _BERT_BLOCK.format(""))),
    "deberta-v2": ("encoder.layer", _BERT_BLOCK.format("_proj")),
    "distilbert": ("transformer.layer", _DISTILBERT_BLOCK),
}


def is_supported(model: Any) -> bool:
    """Whether the model is an unmodified member of a known family, on the CPU."""
    config = model.config
    stock = ("transformers.models.", "transformers.activations", "torch.nn.modules.")
    return (
        config.model_type in _BLOCKS
        and model.device.type == "cpu"
        and all(type(module).__module__.startswith(stock) for module in model.modules())
        and getattr(config, "hidden_act", None) in ("gelu", None)
        and getattr(config, "activation", "gelu") == "gelu"
        and not getattr(config, "is_decoder", False)
        and (config.model_type != "deberta-v2" or _is_deberta_v3(model.base_model))
    )


def _is_deberta_v3(base: Any) -> bool:
    encoder, attention = base.encoder, base.encoder.layer[0].attention.self
    return bool(
        encoder.relative_attention
        and encoder.conv is None
        and attention.share_att_key
        and sorted(attention.pos_att_type) == ["c2p", "p2c"]
    )


def blocks(model: Any) -> list[Block]:
    stack, parts = _BLOCKS[model.config.model_type]
    return [Block(*attrgetter(*parts.split())(layer)) for layer in attrgetter(stack)(model.base_model)]


def first_position(model: Any) -> int:
    """RoBERTa numbers its positions from after its padding token."""
    return int(model.config.pad_token_id) + 1 if model.config.model_type in _ROBERTA_TYPES else 0


def classifier_head(model: Any) -> Callable[[Tensor], Any]:
    """From the first token's state, [texts, width], to logits."""
    kind = model.config.model_type
    if kind == "distilbert":
        return lambda states: model.classifier(model.pre_classifier(states).relu())
    if kind in _ROBERTA_TYPES:
        return lambda states: model.classifier(states[:, None])
    pooler = model.base_model.pooler if kind == "bert" else model.pooler
    return lambda states: model.classifier(pooler(states[:, None]))


def masked_lm_head(model: Any) -> tuple[Callable[[Tensor], Any], nn.Linear] | None:
    """The transform of a token's state, and the product with the vocabulary that follows it."""
    kind, gelu = model.config.model_type, nn.functional.gelu
    if kind == "bert":
        return model.cls.predictions.transform, model.cls.predictions.decoder
    if kind == "distilbert":
        return lambda states: model.vocab_layer_norm(gelu(model.vocab_transform(states))), model.vocab_projector
    if kind in _ROBERTA_TYPES:
        head = model.lm_head
        return lambda states: head.layer_norm(gelu(head.dense(states))), head.decoder
    return None
