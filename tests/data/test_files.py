import gzip
import json

import pandas as pd
import pytest

from feint import InputError
from feint.data.columns import known_names
from feint.data.dataset import Dataset
from feint.data.sources import open_table
from feint.data.table import MAX_TEXT

ROWS = [("NA", "spam"), ("007", "ham"), ('a "café", then\nmore; and more', "ham")]
FRAME = pd.DataFrame(ROWS, columns=["text", "label"])
CSV = FRAME.to_csv(index=False, lineterminator="\n")
LINES = "".join(json.dumps(row) + "\n" for row in FRAME.to_dict("records"))

SAVED = {
    "plain.csv": CSV.encode(),
    "bom.CSV": CSV.encode("utf-8-sig"),
    "unicode.txt": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "semicolons.csv": FRAME.to_csv(index=False, sep=";", lineterminator="\r\n").encode(),
    "titled.csv": f"sep=,\nReviews, by text\n\n{CSV}\n,\n".encode(),
    "header.csv": CSV.replace("text,label", "Text ,LABEL ").encode(),
    "indexed.csv": FRAME.to_csv().encode(),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "lines.jsonl": f"\n{LINES}  \n".encode(),
    "lines.json": LINES.encode("utf-8-sig"),
    "array.jsonl": FRAME.to_json(orient="records", indent=2).encode(),
    "columns.json": FRAME.to_json().encode(),
    "wrapped.json": FRAME.to_json(orient="table").encode(),
}


def dataset(data, text=(), label=None, encoding=None):
    return Dataset(open_table(data, known_names(text, label), encoding), text=text, label=label)


def read(data, **options):
    return [(*sample.texts, sample.label) for sample in dataset(data, **options).samples()]


def write(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("name", SAVED)
def test_text_files_as_people_save_them(name, tmp_path):
    assert read(write(tmp_path, name, SAVED[name])) == ROWS


def test_workbooks_and_parquet(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["exported today"]}).to_excel(book, sheet_name="cover")
        FRAME.to_excel(book, sheet_name="rows", startrow=2, startcol=1, index=False)
    FRAME.to_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.xlsx") == read(tmp_path / "a.parquet") == ROWS


@pytest.mark.parametrize("data", [FRAME, ROWS, FRAME.to_dict("records"), FRAME.to_dict("list")])
def test_data_in_memory(data):
    assert read(data) == ROWS


def test_tab_separated_with_bare_quotes(tmp_path):
    path = write(tmp_path, "a.tsv", 'sentence\tlabel\n"so-called\t0\nfine\t1\n"good" film\t1\n')
    assert read(path) == [('"so-called', "0"), ("fine", "1"), ('"good" film', "1")]


def test_pairs_and_named_columns():
    rows = [{"Hypothesis": "h", "Premise": "p", "gold": 1}]
    assert read(rows, label="GOLD") == [("p", "h", 1)]
    assert read(rows, text=["Hypothesis"]) == [("h", None)]


def test_another_encoding_is_named_not_guessed(tmp_path):
    path = write(tmp_path, "a.csv", CSV.encode("cp1252"))
    with pytest.raises(InputError, match="--encoding cp1252"):
        read(path)
    assert read(path, encoding="cp1252") == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "text,label\n", "no rows"),
        ("a.csv", "words,label\nx,1\n", "--text .*'words', 'label'"),
        ("a.csv", "review,comment\nx,y\n", "choose with --text"),
        ("a.csv", "text,label\nfine,1\nslow, dull,0\n", "line 3: 3 cells"),
        ("a.csv", 'text,label\n"open,1\nfine,0\n', "line 2.*close each quote"),
        ("a.csv", "text,label\nfine,1\nslow,\n", r"row 1 \(line 3\): it has no label"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b"}\n{"text": \n', "line 3: not valid JSON"),
        ("a.jsonl", '{"text": "a"}\n{"text": null}\n', "row 1 .*missing"),
        ("a.jsonl", '{"text": "a", "label": ["x", "y"]}\n', "row 0.*label is a list"),
        ("a.jsonl", json.dumps({"text": "x" * (MAX_TEXT + 1)}), "the limit is 1,000,000"),
        ("a.jsonl.gz", gzip.compress(LINES.encode())[:-20], "can't read"),
        ("a.xlsx", "text,label", "can't read"),
        ("a.docx", "", "unknown ending"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_cause(name, content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, name, content))


def test_a_sample_is_drawn_from_the_whole_by_its_seed():
    rows = dataset([(f"text {i}", i // 100) for i in range(200)])
    drawn = [sample.row for sample in rows.samples(20, seed=1)]
    assert drawn == sorted(drawn) == [sample.row for sample in rows.samples(20, seed=1)]
    assert {row // 100 for row in drawn} == {0, 1}
    assert drawn != [sample.row for sample in rows.samples(20, seed=2)]


def test_a_row_of_data_is_not_taken_for_the_header(tmp_path):
    with pytest.raises(InputError, match="its columns are 'Phrase', 'Type'"):
        read(write(tmp_path, "a.csv", "Phrase,Type\nfine,praise\nodd,comment\nnice,praise\n"))
    assert read(write(tmp_path, "b.csv", "text,channel,kind\nwhy,sms,question\n")) == [("why", None)]
    assert read(write(tmp_path, "c.csv", "Review,\ntext,label\nfine,1\n")) == [("fine", "1")]


def test_two_stray_quotes_do_not_join_rows(tmp_path):
    path = write(tmp_path, "a.tsv", 'text\tlabel\n"so, he began\t1\nbad\t0\na disc of 12"\t1\n')
    assert [label for _, label in read(path)] == ["1", "0", "1"]
