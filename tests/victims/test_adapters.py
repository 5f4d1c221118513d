import numpy as np
import pytest
import torch
import transformers
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from toys import REVIEWS, TABLE, Keywords

import feint
from feint.assembly.victims import open_victim
from feint.protocol.victim import GradientQuery
from feint.text.edits import Edit
from feint.text.sample import Sample
from feint.text.words import words

LOGIT = Keywords().logit
SHAPES = {
    "tensor": lambda texts: torch.tensor([[0.0, LOGIT(t)] for t in texts], requires_grad=True),
    "one logit": lambda texts: np.array([LOGIT(t) / 3 for t in texts]),
    "one probability": lambda texts: [[0.6 if LOGIT(t) > 0 else 0.4] for t in texts],
    "booleans": lambda texts: [LOGIT(t) > 0 for t in texts],
    "top label": lambda texts: [{"label": f"LABEL_{int(LOGIT(t) > 0)}", "score": 0.9} for t in texts],
    "all labels": lambda texts: [[{"label": "1", "score": LOGIT(t)}, {"label": "0", "score": 0.0}] for t in texts],
    "generator": lambda texts: (int(LOGIT(t) > 0) for t in texts),
}


def statuses(model, **options):
    return [result.status for result in feint.attack(model, REVIEWS, threat=TABLE, **options).results]


@pytest.mark.parametrize("shape", SHAPES)
def test_whatever_a_function_returns(shape):
    assert statuses(SHAPES[shape]) == ["fooled"] * 4 + ["proved"] * 2


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda texts: 1, "one int"),
        (lambda texts: [0] * (len(texts) + 1), "answers for"),
        (lambda texts: [[np.nan, 1.0] for _ in texts], "not a finite number"),
        (lambda texts: [None for _ in texts], "returned None"),
    ],
)
def test_an_unreadable_function_breaks_the_run(function, message):
    with pytest.raises(feint.ModelError, match=message):
        statuses(function)


@pytest.mark.parametrize("classifier", [LogisticRegression(C=100), LinearSVC(), SVC(kernel="linear", C=100)])
def test_scikit_learn_findings_hold_for_predict(classifier):
    texts = ["good", "so good", "bad", "fine", "decent", "film meal story", "spam", "more spam"]
    labels = ["pos"] * 2 + ["neg"] * 4 + ["spam"] * 2
    model = make_pipeline(TfidfVectorizer(), classifier).fit(texts, labels)
    (result,) = feint.attack(model, [("Good", "POS")], threat=TABLE).results
    assert model.predict([result.adversarial])[0] == result.adversarial_prediction == "neg"


def test_every_form_of_a_hugging_face_model(tiny_bert, tmp_path):
    for part in tiny_bert:
        part.save_pretrained(tmp_path)
    pipeline = transformers.pipeline("text-classification", model=tiny_bert[0], tokenizer=tiny_bert[1])
    for model in (tiny_bert, tmp_path, pipeline):
        assert statuses(model) == ["fooled"] * 4 + ["proved"] * 2


def test_a_model_without_a_trained_head_is_refused(tiny_bert, tmp_path):
    tiny_bert[0].bert.save_pretrained(tmp_path)
    tiny_bert[1].save_pretrained(tmp_path)
    with pytest.raises(feint.InputError, match="no trained weights for classifier"):
        open_victim(tmp_path)


def test_the_users_model_is_neither_moved_nor_given_gradients(tiny_bert, monkeypatch):
    for name in ("to", "cuda", "eval", "train"):
        monkeypatch.setattr(tiny_bert[0], name, None)
    with torch.no_grad():
        assert feint.attack(tiny_bert, REVIEWS, threat="typo").summary.counts["fooled"] >= 4
    assert all(weights.grad is None for weights in tiny_bert[0].parameters())


def test_gradients_point_at_the_word_that_decides(tiny_bert):
    text = "we thought the meal was good"
    query = GradientQuery(Sample(0, {"text": text}), (Edit("text", 0, 2, "the hotel"),), "NEGATIVE".__eq__)
    (slopes,) = open_victim(tiny_bert).gradient([query])
    assert slopes.saliency([word.span for word in words(text)]).argmax() == 5
    assert slopes.estimate([Edit("text", 24, 28, "good")])[0] == pytest.approx(0, abs=1e-6)


def test_text_beyond_the_window_gets_no_queries_and_is_kept(tiny_bert):
    tail = " the" * 40 + " film" * 3000
    fooled, survivor = feint.attack(tiny_bert, ["good" + tail, "bad film" + tail], threat=TABLE).results
    assert fooled.truncated
    assert fooled.adversarial.endswith(tail)
    assert (survivor.status, survivor.queries <= 5) == ("resisted", True)


def test_question_answering_keeps_the_answer_and_needs_a_wholly_wrong_one():
    def reader(pairs):
        return ["Tuesday" if "halted" in c else "in 1931" if "closed" in c else "1931" for _, c in pairs]

    data = [{"question": "When?", "context": "The mill shut in 1931.", "answers": {"text": ["1931"]}}]
    table = {"shut": ["closed", "halted"], "1931": ["halted"]}
    (result,) = feint.attack(reader, data, threat=table).results
    assert result.adversarial == {"question": "When?", "context": "The mill halted in 1931."}
    assert feint.attack(reader, data, threat=table | {"shut": ["closed"]}).results[0].status == "proved"
    with pytest.raises(feint.InputError, match=r"row 0: its answer '1932' is not in its context"):
        feint.attack(reader, [data[0] | {"answers": ["1932"]}], threat=table)


def test_only_the_chosen_text_of_a_pair_is_edited():
    data = [{"premise": "a good film", "hypothesis": "the film", "label": 1}]
    assert feint.attack(Keywords(), data, threat=TABLE).results[0].edits[0].field == "premise"
    assert feint.attack(Keywords(), data, threat=TABLE, edit="hypothesis").results[0].status == "proved"


@pytest.mark.parametrize(("low", "high"), [(1.0, 2.0), (-1.0, 1.0), (5.5, 94.5)])
def test_one_float_that_could_mean_several_things_is_refused(low, high):
    with pytest.raises(feint.InputError, match="could be a label"):
        statuses(lambda texts: [high if "good" in text else low for text in texts])


def test_a_class_may_be_named_answer():
    victim = open_victim(lambda texts: [{"question": 0.2, "answer": 0.8} for _ in texts])
    assert victim.predict([("why",)])[0].decision == "answer"


def test_what_a_model_cuts_off_on_the_left_gets_no_queries(tiny_bert, monkeypatch):
    monkeypatch.setattr(tiny_bert[1], "truncation_side", "left")
    (result,) = feint.attack(tiny_bert, ["good film" + " the" * 60], threat=TABLE).results
    assert (result.status, result.truncated) == ("untested", True)
