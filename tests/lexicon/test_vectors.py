import gzip

import numpy as np
import pytest

from feint import InputError
from feint.lexicon.vectors import WordVectors, default, lookup, word_vectors
from feint.lexicon.vectors.counter_fitting import Pairs, counter_fit

GLOVE = "good 3 4 0\nfine 4 3 0\ncafé 0 0 -2.5e-1\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE.encode()),
        ("glove.txt.gz", gzip.compress(GLOVE.encode())),
        ("word2vec.vec", f"3 3\n{GLOVE}".replace("\n", " \n").encode()),
        ("windows.txt", f"3 3\n{GLOVE}\n".replace("\n", "\r\n").encode("utf-8-sig")),
        ("tabs.tsv", GLOVE.strip().replace(" ", "\t").encode()),
    ],
)
def test_every_form_of_a_file_gives_the_same_vectors(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    read = word_vectors(str(tmp_path / name))
    assert read.matrix(["Good", "unknown", "café"]).tolist() == [[3, 4, 0], [0, 0, 0], [0, 0, -0.25]]
    assert read.neighbours(["good", "unknown"], 5, 0.5) == [[("fine", 0.96)], []]
    assert "fine" in read
    assert "3" not in read


def test_a_word_may_hold_spaces(tmp_path):
    (tmp_path / "v.txt").write_text("a 1 0\n. . . 0 1\n\xa0 1 1\n", "utf-8")
    assert word_vectors(str(tmp_path / "v.txt")).words == ["a", ". . .", "\xa0"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no word vectors"),
        (b"a 1 2 3\nb 1 2\n", "line 2: expected a word and 3"),
        (b"a 1 2\nb 1 2 3\n", "line 2: expected a word and 2"),
        (b"a 1 2\nb 1 nan\n", "line 2"),
        (b"a,1,2\n", "line 1.*parted by spaces"),
        (b"3 2\na 1 2\n", "has 1 word vectors, but its first line says 3"),
        (b"1 2\na " + np.float32([-1.5, 2]).tobytes(), "not a binary one"),
        (None, "No such file"),
    ],
)
def test_a_bad_file_is_refused_in_one_line(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(InputError, match=cause) as refusal:
        word_vectors(str(tmp_path / "v.txt"))
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(("count", "min_cosine"), [(3, -1.0), (50, 0.6), (500, 0.0)])
def test_neighbours_in_blocks_are_those_of_all_pairs(monkeypatch, count, min_cosine):
    monkeypatch.setattr(lookup, "_BLOCK_CELLS", 700)
    words, matrix = [f"w{i}" for i in range(100)], np.random.default_rng(0).normal(size=(100, 5))
    units = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    for row, found in enumerate(WordVectors(words, matrix).neighbours(words, count, min_cosine)):
        cosines = units @ units[row]
        expected = [words[i] for i in np.argsort(-cosines) if i != row and cosines[i] >= min_cosine][:count]
        assert [word for word, _ in found] == expected


def test_repeated_words_and_zero_vectors_are_nobodys_neighbours():
    listed = WordVectors(["a", "b", "a", "zero"], np.array([[1, 0], [0, 1], [0, 1], [0, 0]]))
    assert listed.neighbours(["b", "zero"], 5, -1) == [[("a", 0.0)], []]


def test_counter_fitting_joins_synonyms_parts_antonyms_and_leaves_the_rest():
    cheap, expensive, pricey, other = start = np.array([[1, 0.3, 0], [1, -0.3, 0], [0.3, -0.3, 1], [0, 1, 0]])
    assert cheap @ expensive > pricey @ expensive
    synonyms, antonyms = (Pairs(np.array([pair]), np.ones(1)) for pair in ((1, 2), (0, 1)))
    cheap, expensive, pricey, other = counter_fit(start, synonyms, antonyms, anchor=0.1, steps=50)
    assert expensive @ pricey > 0.9
    assert cheap @ expensive < 0.2
    assert other.tolist() == [0, 1, 0]


def test_the_default_is_built_once_and_a_broken_copy_is_named(tmp_path, monkeypatch, capsys):
    builds = []
    monkeypatch.setenv("FEINT_CACHE", str(tmp_path / "new"))
    monkeypatch.setattr(default, "build", lambda: builds.append(1) or (["café", "b"], np.eye(2)))
    for _ in range(2):
        words, matrix = default.load()
        assert (words, matrix.tolist(), builds) == (["café", "b"], [[1, 0], [0, 1]], [1])
    output = capsys.readouterr()
    assert (output.out, output.err.count("Building word vectors")) == ("", 1)
    default.cache_path().write_bytes(b"cut short")
    with pytest.raises(InputError, match="delete that file"):
        default.load()


@pytest.mark.parametrize(
    ("word", "synonym", "antonym"),
    [("cheap", "inexpensive", "expensive"), ("bought", "purchased", "sold"), ("quickly", "rapidly", "slowly")],
)
def test_the_default_has_inflected_synonyms_near_and_antonyms_far(word, synonym, antonym):
    near = dict(word_vectors().neighbours([word], 50, 0.7)[0])
    assert synonym in near
    assert antonym not in near
