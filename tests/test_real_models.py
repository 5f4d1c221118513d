"""The main jobs from end to end, on public models from the Hugging Face hub."""

import json
from pathlib import Path

import transformers

import feint
from feint.api.attacking import DEMO_MODEL
from feint.metrics.answers import answer_f1


def test_every_finding_of_the_demo_fools_the_real_pipeline(cli):
    status, output, _ = cli("demo", "--n", 16, "--budget", 200, "--out", "run", "--json")
    summary = json.loads(output)
    assert status == 0
    assert list(summary["threats"]) == ["typo", "lookalike", "synonym"]
    assert summary["proved_accuracy"] <= summary["robust_accuracy"] < summary["clean_accuracy"]
    findings = [result for result in feint.report("run") if result.status == "fooled"]
    assert {result.threat for result in findings} == set(summary["threats"])
    answers = transformers.pipeline("text-classification", DEMO_MODEL)([result.adversarial for result in findings])
    assert all(answer["label"] != result.label for answer, result in zip(answers, findings, strict=True))
    assert "Success against queries" in Path("run/report.html").read_text("utf-8")


def test_a_real_reader_is_fooled_with_the_answer_in_place():
    context = "The mill opened in 1887 and closed in 1931. Maria Lind bought the building, and Tom Reed repaired it."
    asked = {"When did the mill close?": "1931", "Who repaired the building?": "Tom Reed"}
    data = [{"question": question, "context": context, "answers": [answer]} for question, answer in asked.items()]
    run = feint.attack("distilbert/distilbert-base-cased-distilled-squad", data, threat="lookalike", budget=200)
    assert run.summary.before_attack["exact_match"].value == 1
    findings = [result for result in run.results if result.status == "fooled"]
    assert findings
    for result in findings:
        assert result.label[0] in result.adversarial["context"]
        assert answer_f1(result.adversarial_prediction, result.label) == 0
