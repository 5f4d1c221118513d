"""Hugging Face classifiers and extractive readers."""

import hashlib
import json
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from feint.models import hub
from feint.models.batching import in_batches
from feint.models.runner import Runner
from feint.protocol import access
from feint.protocol.errors import InputError, ModelError
from feint.protocol.outputs import Output, Slopes
from feint.protocol.victim import GradientQuery, Predict, Victim
from feint.tasks.classification import Classification
from feint.tasks.question_answering import QuestionAnswering
from feint.text.edits import render
from feint.text.sample import Texts
from feint.victims.gradients import TokenSlopes, differentiate


class HuggingFaceVictim(Victim):
    """A task adds how its logits are read from the model, and how they become outcomes with scores."""

    deterministic = True

    def __init__(self, runner: Runner, name: str) -> None:
        self._runner, self.name = runner, name
        self.capabilities = access.GRADIENT if runner.tokenizer.is_fast else access.SCORE
        self.unknown = runner.tokenizer.unk_token or self.unknown

    @abstractmethod
    def _logits(self, output: Any) -> Tensor: ...

    @abstractmethod
    def _outcomes(self, logits: Tensor, texts: Texts, encoded: Any, index: int) -> tuple[Sequence[Any], Tensor]:
        """The outcomes of one text of a batch, and their log-probabilities."""

    @abstractmethod
    def _fast_logits(self, encoded: Any) -> Sequence[Tensor]: ...

    def predict(self, batch: Sequence[Texts]) -> Sequence[Output]:
        encoded = self._runner.encode(batch)
        return self._outputs(self._runner.own(self._runner.tokens(encoded), self._logits), batch, encoded)

    def fast_copy(self) -> Predict | None:
        return self._screen if self._runner.has_fast_copy else None

    def _screen(self, batch: Sequence[Texts]) -> Sequence[Output]:
        encoded = self._runner.encode(batch)
        return self._outputs(self._fast_logits(encoded), batch, encoded)

    def _outputs(self, logits: Sequence[Tensor], batch: Sequence[Texts], encoded: Any) -> list[Output]:
        outputs = []
        for index, texts in enumerate(batch):
            outcomes, scores = self._outcomes(logits[index], texts, encoded, index)
            if scores.isnan().any():
                raise ModelError("it returned a score that is not a number")
            outputs.append(Output(outcomes, scores.tolist()))
        return outputs

    def gradient(self, queries: Sequence[GradientQuery]) -> Sequence[Slopes]:
        batch = [render(query.sample.fields, query.change) for query in queries]
        encoded = self._runner.encode(batch)
        tokens = self._runner.tokens(encoded)

        def margin(logits: Tensor, index: int) -> Tensor:
            outcomes, scores = self._outcomes(logits.float().cpu(), batch[index], encoded, index)
            wanted = torch.tensor([queries[index].wanted(outcome) for outcome in outcomes])
            away, toward = (scores[side].max() if side.any() else scores.min() for side in (~wanted, wanted))
            return away - toward

        def run(indexes: list[int]) -> list[Slopes]:
            vectors, slopes = differentiate(
                self._runner,
                [tokens[i] for i in indexes],
                lambda output: torch.stack(list(map(margin, self._logits(output), indexes))).sum(),
            )
            return [
                TokenSlopes(self._runner, queries[i], encoded.encodings[i], vectors[row], slopes[row])
                for row, i in enumerate(indexes)
            ]

        return in_batches(run, self._runner.batches(tokens))

    def window(self, texts: Texts) -> list[tuple[int, int]]:
        limit, encoded = self._runner.max_length, self._runner.encode([texts])
        if limit is None or len(encoded["input_ids"][0]) < limit or not self._runner.tokenizer.is_fast:
            return super().window(texts)
        encoding, stretches = encoded.encodings[0], []
        for index, text in enumerate(texts):
            read = [span for span, field in zip(encoding.offsets, encoding.sequence_ids, strict=True) if field == index]
            start, end = (read[0][0], read[-1][1]) if read else (0, 0)
            stretches.append((start if text[:start].strip() else 0, end if text[end:].strip() else len(text)))
        return stretches

    def fingerprint(self) -> str:
        runner, tokenizer = self._runner, self._runner.tokenizer
        config = {k: v for k, v in runner.model.config.to_dict().items() if k[0] != "_" and k != "transformers_version"}
        reading = (tokenizer.get_vocab(), tokenizer.tokenize("Tokens: CAFÉ's  1,000 漢字"))
        settings = [config, *reading, runner.max_length, tokenizer.truncation_side]
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode())
        for weights in self._runner.model.parameters():
            digest.update(weights.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
        return digest.hexdigest()


class HuggingFaceClassifier(HuggingFaceVictim):
    task = Classification.name

    def __init__(self, model: Any, tokenizer: Any, name: str, max_length: int | None = None) -> None:
        config = model.config
        if config.num_labels < 2 or config.problem_type in ("regression", "multi_label_classification"):
            raise InputError(f"the model {name!r} is for regression or several labels; feint needs one class a text")
        super().__init__(Runner(model, tokenizer, max_length=max_length), name)
        self.classes: tuple[Any, ...] = tuple(config.id2label[index] for index in range(config.num_labels))

    def _logits(self, output: Any) -> Tensor:
        logits: Tensor = output[0]
        return logits

    def _fast_logits(self, encoded: Any) -> Sequence[Tensor]:
        return self._runner.fast_logits(self._runner.tokens(encoded)).unbind()

    def _outcomes(self, logits: Tensor, texts: Texts, encoded: Any, index: int) -> tuple[Sequence[Any], Tensor]:
        return self.classes, logits.double().log_softmax(0)


class HuggingFaceReader(HuggingFaceVictim):
    """Answers with the best span of as much of the context as fits its window."""

    task = QuestionAnswering.name
    LONGEST_ANSWER = 30
    BEST_SPANS = 40

    def __init__(self, model: Any, tokenizer: Any, name: str, max_length: int | None = None) -> None:
        if not tokenizer.is_fast:
            raise InputError(f"the tokenizer of {name!r} gives no offsets, which answers need; use its fast form")
        super().__init__(Runner(model, tokenizer, max_length=max_length, truncation="only_second"), name)

    def _logits(self, output: Any) -> Tensor:
        return torch.stack([output.start_logits, output.end_logits], -1)

    def _fast_logits(self, encoded: Any) -> Sequence[Tensor]:
        runner, tokens = self._runner, self._runner.tokens(encoded)
        return runner.packed(tokens, runner.model.qa_outputs) if runner.can_pack else runner.fast(tokens, self._logits)

    def _outcomes(self, logits: Tensor, texts: Texts, encoded: Any, index: int) -> tuple[Sequence[Any], Tensor]:
        encoding = encoded.encodings[index]
        context = [i for i, field in enumerate(encoding.sequence_ids) if field == 1]
        if not context:
            return ("",), logits[0, :1] * 0
        starts, ends = logits[context[0] : context[-1] + 1].double().log_softmax(0).unbind(1)
        width = self.LONGEST_ANSWER
        spans = starts[:, None] + torch.nn.functional.pad(ends, (0, width - 1), value=-torch.inf).unfold(0, width, 1)
        scores, flat = spans.flatten().topk(min(self.BEST_SPANS, int(spans.isfinite().sum())))
        offsets = encoding.offsets[context[0] :]
        found = [divmod(position, width) for position in flat.tolist()]
        return [texts[1][offsets[first][0] : offsets[first + extra][1]] for first, extra in found], scores


def from_model(model: Any, tokenizer: Any, max_length: int | None = None) -> HuggingFaceVictim:
    kinds = " ".join(kind.__name__ for kind in type(model).__mro__)
    name = model.name_or_path or type(model).__name__
    if "ForQuestionAnswering" in kinds:
        return HuggingFaceReader(model, tokenizer, name, max_length)
    if "ForSequenceClassification" in kinds:
        return HuggingFaceClassifier(model, tokenizer, name, max_length)
    raise InputError(f"the model is a {type(model).__name__}; give a classifier or a reader, or wrap it in a function")


def from_pipeline(pipeline: Any) -> HuggingFaceVictim | None:
    """None for a pipeline that does more than tokenise and run its model."""
    settings = pipeline._preprocess_params
    if type(pipeline).__name__ != "TextClassificationPipeline" or set(settings) - {
        "truncation",
        "max_length",
        "padding",
    }:
        return None
    return from_model(pipeline.model, pipeline.tokenizer, settings.get("max_length"))


def from_name(name: str, device: str | None) -> HuggingFaceVictim:
    architectures = " ".join(hub.load_config(name).architectures or ())
    task = "QuestionAnswering" if "ForQuestionAnswering" in architectures else "SequenceClassification"
    model, tokenizer = hub.load(name, f"AutoModelFor{task}")
    try:
        return from_model(model.to(device or "cpu"), tokenizer)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"--device {device!r} is not available here; try cpu") from error
