import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import pytest
from toys import TABLE, Keywords

import feint
from feint.metrics.measures import MEASURES

FILM, CAT = "the film was very good", "the cat sat on the mat"


@pytest.mark.parametrize(
    ("original", "perturbed", "expected"),
    [
        ("kitten", "sitting", {"levenshtein": 3, "normalised_levenshtein": 0.428571}),
        ("film", "flim", {"levenshtein": 2, "osa": 1, "damerau": 1}),
        ("ca", "abc", {"osa": 3, "damerau": 2}),
        (FILM, "the movie was very fine", {"changes": 2, "modification_rate": 0.4, "jaccard": 3 / 7}),
        (FILM, "the film was not very good", {"changes": 1, "modification_rate": 0.2, "jaccard": 5 / 6}),
        (FILM, "the film was not very good", {"word_levenshtein": 1, "normalised_word_levenshtein": 1 / 6}),
        (CAT, "the cat sat on a mat", {"bleu": 53.7285}),
        (CAT, "the cat sat on", {"bleu": 60.6531}),
        (FILM, "the movie was very nicely", {"pos_consistency": 0.5}),
        (FILM, "the film was not very good", {"pos_consistency": None}),
        ("", "", {"jaccard": 1, "modification_rate": None, "normalised_levenshtein": None, "bleu": None}),
    ],
)
def test_worked_values(original, perturbed, expected):
    assert feint.measure(original, perturbed, measure=list(expected)) == pytest.approx(expected, abs=5e-5)


@pytest.fixture
def vectors(tmp_path):
    (tmp_path / "vectors.txt").write_text("a 0 0\nb 1 0\nc 0 1\nd 4 4\n")
    return {"vectors": str(tmp_path / "vectors.txt")}


def test_word_movers_distance_counts_the_words_that_it_drops(vectors):
    names = ["word_movers_distance", "dropped_words"]
    found = feint.measure(["a a b", "a A b zz", "a"], ["c d", "yy c d", "zz"], measure=names, set=vectors)
    assert [tuple(values.values()) for values in found] == [(3.109476, 0), (3.109476, 2), (None, 1)]


def test_the_plain_command_gives_every_measure_on_real_models(cli, vectors):
    pairs = [(FILM, "the movie was very good"), (FILM, "good the was very flim"), (FILM, FILM), ("", "")]
    Path("pairs.csv").write_text("id;Original;Perturbed\n" + "".join(f"7;{a};{b}\n" for a, b in pairs), "utf-8-sig")
    status, output, _ = cli("measure", "pairs.csv", "--set", f"vectors={vectors['vectors']}")
    synonym, jumble, same, empty = map(json.loads, output.splitlines())
    assert status == 0
    assert list(synonym) == list(MEASURES)
    assert synonym["keeps_meaning"] is same["keeps_meaning"] is True
    assert jumble["similarity"] < synonym["similarity"] < same["similarity"] == 1
    assert synonym["euclidean"] ** 2 == pytest.approx(2 - 2 * synonym["similarity"], abs=1e-4)
    assert jumble["perplexity_ratio"] > 2 * synonym["perplexity_ratio"]
    assert (same["perplexity_ratio"], same["bleu"], same["grammar_errors"]) == (1, 100, None)
    assert empty["similarity"] is empty["perplexity"] is empty["perplexity_ratio"] is None


def test_a_change_at_the_end_of_a_long_text_is_seen():
    start = "We drove to the coast on Friday and checked in at six. " * 60
    endings = ["The room was inexpensive.", "The room was expensive.", "The room was not cheap.", ""]
    found = feint.measure(
        [start + "The room was cheap."] * 4, [start + end for end in endings], measure=["keeps_meaning", "euclidean"]
    )
    assert [values["keeps_meaning"] for values in found] == [True, False, False, False]
    assert all(values["euclidean"] > 0 for values in found)


@pytest.mark.parametrize(
    ("original", "perturbed", "kept"),
    [
        ("The room was cheap.", "The room was expensive.", False),
        ("She loved it.", "She hated it.", False),
        ("I would go again.", "I wouldn't go again.", False),
        ("It isn't cheap.", "It is not cheap.", True),
        ("A cheap room and an expensive meal.", "A cheap room and a costly meal.", True),
    ],
)
def test_the_guards_hold_where_the_judge_accepts_anything(original, perturbed, kept, monkeypatch):
    monkeypatch.setattr("feint.models.entailment.entailment", lambda _: lambda pairs: [1.0] * len(pairs))
    assert feint.measure(original, perturbed, measure="keeps_meaning") == {"keeps_meaning": kept}


def test_cheap_measures_load_no_torch():
    names = ["levenshtein", "damerau", "jaccard", "bleu", "pos_consistency"]
    script = f"import feint, sys; feint.measure('a cat', 'a dog', measure={names}); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("a", ["b"]), {}, "two strings, or two lists"),
        ((["a"], ["b", "c"]), {}, "1 originals and 2"),
        ((["a", "b"], ["b", None]), {}, "row 1: the perturbed text is a NoneType"),
        (("a" * 100_001, "b"), {}, "over 100,000 characters"),
        (("a", "b"), {"measure": "blue"}, "choose from .*bleu"),
        (("a", "b"), {"measure": "grammar_errors"}, "--languagetool"),
        (("a", "b"), {"measure": "grammar_errors", "languagetool": "file:///tmp"}, "takes an address"),
        (("a", "b"), {"measure": "grammar_errors", "languagetool": "http://me:pw@localhost"}, "no password"),
    ],
)
def test_bad_input_is_named(arguments, options, message):
    with pytest.raises(feint.InputError, match=message):
        feint.measure(*arguments, **options)


def test_a_file_without_the_columns_lists_its_own(cli):
    Path("pairs.csv").write_text("original,adversarial\na,b\n")
    status, output, errors = cli("measure", "pairs.csv")
    assert (status, output) == (2, "")
    assert "'adversarial'" in errors


@pytest.fixture
def languagetool():
    """A mock of /v2/check that finds an error in each "teh". It gives up on "slow" and fails on "crash"."""
    received = []

    class Check(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            received.append(form)
            (text,) = form["text"]
            self.send_response(404 if self.path != "/v2/check" else 500 if "crash" in text else 200)
            self.end_headers()
            answer = {"software": {"version": "6.6"}, "warnings": {"incompleteResults": "slow" in text}}
            self.wfile.write(json.dumps({**answer, "matches": [{"length": 3}] * text.count("teh")}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Check) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", received
        server.shutdown()


@pytest.mark.parametrize("ending", ["", "/", "/v2", "/v2/check"])
def test_grammar_errors_are_the_difference_of_matches(languagetool, ending):
    url, received = languagetool
    texts = ["teh café &language=de +", "teh teh teh"]
    found = feint.measure(texts, texts[::-1], measure="grammar_errors", languagetool=url + ending)
    assert found == [{"grammar_errors": 2}, {"grammar_errors": -2}]
    assert received == [{"text": [text], "language": ["en-US"]} for text in texts]


@pytest.mark.parametrize(("text", "message"), [("slow", "only a part"), ("crash", "500")])
def test_a_failed_check_is_no_count(languagetool, text, message):
    with pytest.raises(feint.ModelError, match=message):
        feint.measure("a", text, measure="grammar_errors", languagetool=languagetool[0])


def test_a_run_can_require_no_new_errors_and_records_the_servers_version(languagetool):
    table = {**TABLE, "good": ["teh", "fine"]}
    options = {"require": "grammar_errors<=0", "languagetool": languagetool[0]}
    run = feint.attack(Keywords(), [("good", 1)], "exhaustive", table, **options)
    assert run.results[0].adversarial == "fine"
    assert run.record.libraries["languagetool"] == "6.6"
