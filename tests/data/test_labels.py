import pytest

import feint

CLASSES = ["spam", "ham", "promo"]
TEXTS = [f"a {name} note {i}" for i in range(6) for name in CLASSES]


def named(texts):
    return [{name: 0.8 if name in text else 0.1 for name in CLASSES} for text in texts]


def numbered(texts):
    return [list(row.values()) for row in named(texts)]


def labels_only(texts):
    return [max(row, key=row.get).upper() for row in named(texts)]


def attack(model, spell, **options):
    data = [(text, spell(text.split()[1])) for text in TEXTS]
    return feint.attack(model, data, threat={"note": ["memo"]}, **options)


@pytest.mark.parametrize("model", [named, labels_only])
@pytest.mark.parametrize("spell", [str, str.title, " {}. ".format])
def test_labels_are_matched_by_name(model, spell):
    assert attack(model, spell).summary.clean_accuracy == 1


@pytest.mark.parametrize("spell", [CLASSES.index, lambda name: f"{CLASSES.index(name)}.0"])
def test_numbers_in_the_right_order_pass(spell):
    assert attack(numbered, spell).summary.clean_accuracy == 1


@pytest.mark.parametrize("model", [numbered, labels_only])
def test_numbers_in_another_order_stop_the_run_with_a_mapping_that_works(model):
    spell = ["promo", "spam", "ham"].index
    with pytest.raises(feint.InputError, match="another order") as refusal:
        attack(model, spell)
    suggested = str(refusal.value).partition("--labels ")[2]
    assert attack(model, spell, labels=suggested).summary.clean_accuracy == 1


def test_a_list_names_the_numbered_side():
    assert attack(numbered, str, labels="spam,ham,promo").summary.clean_accuracy == 1
    assert attack(named, CLASSES.index, labels=CLASSES).summary.clean_accuracy == 1


def test_words_are_not_forced_on_a_numbered_model():
    with pytest.raises(feint.InputError, match="--labels ham=1,promo=2,spam=0"):
        attack(numbered, str)


def test_a_label_outside_the_classes_is_named_with_its_row():
    data = [(text, -1 if row == 14 else row % 3) for row, text in enumerate(TEXTS)]
    with pytest.raises(feint.InputError, match="row 14: the label -1"):
        feint.attack(numbered, data, threat="typo")


def test_class_names_of_a_data_set_are_used():
    class ClassLabel:
        names = ("promo", "spam", "ham")

    class DataSet(list):
        features = {"label": ClassLabel()}  # noqa: RUF012

    data = DataSet({"text": text, "label": ClassLabel.names.index(text.split()[1])} for text in TEXTS)
    assert feint.attack(named, data, threat={"note": ["memo"]}).summary.clean_accuracy == 1


def test_without_labels_the_predictions_are_attacked():
    run = feint.attack(named, TEXTS, threat={"promo": ["ham"]})
    assert run.summary.counts["fooled"] == 6
    assert "own predictions" in run.summary.notes[0]


def test_a_target_is_the_only_success():
    table = {"spam": ["ham"], "ham": ["spam", "promo"]}
    run = feint.attack(named, [(t, t.split()[1]) for t in TEXTS[:3]], threat=table, target="Promo")
    assert [(r.status, r.adversarial_prediction) for r in run.results] == [
        ("resisted", None),
        ("fooled", "promo"),
        ("untested", None),
    ]
    with pytest.raises(feint.InputError, match="--target 'eggs'"):
        feint.attack(named, TEXTS, threat=table, target="eggs")


def test_two_small_classes_that_are_swapped_stop_the_run():
    data = [("a spam note", 0)] * 188 + [
        (f"a {name} note {i}", 2 - j) for j, name in enumerate(CLASSES[1:]) for i in range(6)
    ]
    with pytest.raises(feint.InputError, match="--labels 0=0,1=2,2=1"):
        feint.attack(numbered, data, threat="typo")


@pytest.mark.parametrize("labels", [None, "not spam=hma"])
def test_a_label_that_the_model_calls_otherwise_is_refused(labels):
    with pytest.raises(feint.InputError, match="--labels 'not spam=HAM,promo=PROMO,spam=SPAM'"):
        attack(labels_only, lambda name: name.replace("ham", "not spam"), labels=labels)


def test_a_class_that_the_model_merely_misses_is_wrong_not_refused():
    run = attack(lambda texts: ["spam" if "spam" in text else "ham" for text in texts], str)
    assert run.summary.counts["wrong"] == 6


@pytest.mark.parametrize("target", ["hma", 0])
def test_a_target_that_a_model_of_labels_never_gave_is_refused(target):
    with pytest.raises(feint.InputError, match="--target"):
        attack(labels_only, str, target=target)
