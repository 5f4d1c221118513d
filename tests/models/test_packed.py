import pytest
import torch
import transformers

from feint.models import families
from feint.models.batching import Tokens
from feint.models.masked_lm import Gap, MaskedLM
from feint.models.packed import PackedEncoder
from feint.models.runner import Runner

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.3}
DEBERTA = {
    "relative_attention": True,
    "share_att_key": True,
    "pos_att_type": ["p2c", "c2p"],
    "position_buckets": 8,
}
FAMILIES = {"bert": {}, "distilbert": {}, "roberta": {}, "xlm-roberta": {}, "deberta-v2": DEBERTA}


def build(kind, auto_class="AutoModelForSequenceClassification", **settings):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind, **{"vocab_size": 120, **SIZES, **FAMILIES.get(kind, {}), **settings}
    )
    return getattr(transformers, auto_class).from_config(config).eval()


@pytest.mark.parametrize("kind", FAMILIES)
def test_a_packed_encoder_equals_the_model(kind):
    model = build(kind)
    batch = [Tokens(torch.randint(3, 120, (length,)).tolist()) for length in (3, 7, 7, 25)]
    assert families.is_supported(model)
    with torch.inference_mode():
        inputs = [torch.tensor([text.ids]) for text in batch]
        states = [model.base_model(ids)[0][0] for ids in inputs]
        encoder, read = PackedEncoder(model, torch.float32), [2, 0, 5, 11]
        assert torch.allclose(encoder(batch), torch.cat(states), atol=1e-3)
        assert torch.allclose(
            encoder(batch, read), torch.stack(list(map(torch.Tensor.__getitem__, states, read))), atol=1e-3
        )
        logits = families.classifier_head(model)(encoder(batch, [0] * 4))
        assert torch.allclose(logits, torch.cat([model(ids).logits for ids in inputs]), atol=1e-3)


def test_a_modified_model_is_not_packed():
    class Doubling(torch.nn.Linear):
        pass

    model = build("bert")
    model.classifier = Doubling(32, 2)
    assert not families.is_supported(model)
    assert not families.is_supported(build("bert", hidden_act="relu"))


@pytest.mark.parametrize("kind", ["bert", "albert"])
def test_running_leaves_the_model_as_it_was(kind, tokenizer):
    model = build(kind, initializer_range=0.05).train()
    before = {name: weights.clone() for name, weights in model.state_dict().items()}
    runner = Runner(model, tokenizer)
    tokens = runner.tokens(runner.encode([("a good film",), ("the meal was bad from start to finish",)]))
    own = torch.stack(runner.own(tokens, lambda output: output.logits))
    assert torch.allclose(runner.fast_logits(tokens), own, atol=0.02)
    assert all(module.training for module in model.modules())
    assert all(torch.equal(weights, before[name]) for name, weights in model.state_dict().items())


@pytest.mark.parametrize("kind", ["bert", "distilbert", "albert"])
def test_a_masked_lm_rates_words_as_the_model_does(kind, tokenizer, tmp_path):
    model = build(kind, "AutoModelForMaskedLM", vocab_size=len(tokenizer), initializer_range=0.1)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    (fits,) = MaskedLM(str(tmp_path))([Gap("a ", " film", words=("good", "unheard"), top=3)])
    expected = model(**tokenizer("a [MASK] film", return_tensors="pt")).logits[0, 2].log_softmax(0)
    assert "unheard" not in fits
    assert fits["good"].log_probability == pytest.approx(expected[tokenizer.vocab["good"]].item(), abs=0.05)
    assert min(fit.rank for fit in fits.values()) == 0
