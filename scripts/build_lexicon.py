"""Build the bundled WordNet table and dictionary from Debian's packages.

apt-get install wordnet-base wamerican-large wbritish-large
python scripts/build_lexicon.py
"""

import argparse
import gzip
import json
import re
import textwrap
from collections import defaultdict
from pathlib import Path

DATA = Path(__file__).parent.parent / "src/feint/lexicon/data"
FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
SENSE_KEY_TYPES = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
LINKS = {"&": "similar", "^": "similar", "$": "similar", "@": "hypernyms"}
SINGLE_WORD = re.compile(r"[A-Za-z]+(?:['-][A-Za-z]+)*")


def entries(path):
    """The fields of each line of a database file, after the licence that heads it. See wndb(5)."""
    for line in path.read_text(encoding="utf-8").splitlines():
        if not line.startswith(" "):
            yield line.partition(" | ")[0].split()


def read_synsets(wordnet):
    synsets = {}
    for pos, name in FILES.items():
        for offset, topic, _, count, *rest in entries(wordnet / f"data.{name}"):
            size = 2 * int(count, 16)
            pointers = rest[size + 1 : size + 1 + 4 * int(rest[size])]
            synsets[pos, offset] = {
                "lemmas": [lemma.partition("(")[0] for lemma in rest[:size:2]],
                "topic": int(topic),
                "pointers": [
                    (symbol, (kind.replace("s", "a"), target), int(ends[:2], 16), int(ends[2:], 16))
                    for symbol, target, kind, ends in zip(*[iter(pointers)] * 4, strict=True)
                ],
            }
    return synsets


def read_counts(wordnet):
    """How often each (lemma, part of speech, sense number) was tagged in SemCor. See cntlist(5)."""
    counts = {}
    for key, number, count in entries(wordnet / "cntlist.rev"):
        lemma, _, kind = key.partition("%")
        counts[lemma, SENSE_KEY_TYPES[kind[0]], int(number)] = int(count)
    return counts


def build_table(wordnet):
    synsets, counts = read_synsets(wordnet), read_counts(wordnet)
    kept = [key for key, synset in synsets.items() if any(map(SINGLE_WORD.fullmatch, synset["lemmas"]))]
    number = {key: index for index, key in enumerate(kept)}
    rows, senses, antonyms = [], defaultdict(list), defaultdict(set)
    for key in kept:
        lemmas, links = synsets[key]["lemmas"], defaultdict(list)
        for symbol, target, source_word, target_word in synsets[key]["pointers"]:
            if symbol == "!":
                antonyms[lemmas[source_word - 1].lower()].add(synsets[target]["lemmas"][target_word - 1].lower())
            elif symbol in LINKS and target in number:
                links[LINKS[symbol]].append(str(number[target]))
        columns = (filter(SINGLE_WORD.fullmatch, lemmas), links["similar"], links["hypernyms"])
        rows.append("|".join([key[0], str(synsets[key]["topic"]), *map(" ".join, columns)]))
    for pos, name in FILES.items():
        for lemma, _, count, *rest in entries(wordnet / f"index.{name}"):
            if SINGLE_WORD.fullmatch(lemma):
                for rank, offset in enumerate(rest[-int(count) :], 1):
                    senses[lemma].append(f"{number[pos, offset]}:{counts.get((lemma, pos, rank), 0)}")
    return {
        "synsets": rows,
        "senses": {lemma: " ".join(found) for lemma, found in sorted(senses.items())},
        "antonyms": {
            lemma: " ".join(sorted(filter(SINGLE_WORD.fullmatch, found)))
            for lemma, found in sorted(antonyms.items())
            if lemma in senses
        },
    }


def write(name, text):
    (DATA / name).write_bytes(gzip.compress(text.encode(), mtime=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--share", type=Path, default=Path("/usr/share"), help="where the packages are installed")
    share = parser.parse_args().share

    table = build_table(share / "wordnet")
    write("wordnet.json.gz", json.dumps(table, separators=(",", ":")))
    head = [line for line in (share / "wordnet/data.adv").read_text().splitlines() if line.startswith(" ")]
    licence = "\n".join(re.sub(r"^ +\d+ ?", "", line).rstrip() for line in head)
    (DATA / "wordnet-LICENSE.txt").write_text(licence + "\n")

    listed = " ".join((share / f"dict/{kind}-english-large").read_text("utf-8") for kind in ("american", "british"))
    spellings = {word for word in [*listed.lower().split(), *table["senses"]] if word.isascii() and word.isalpha()}
    write("dictionary.txt.gz", "\n".join(sorted(spellings)))
    notice = (share / "doc/wamerican-large/copyright").read_text("utf-8")
    (DATA / "scowl-LICENSE.txt").write_text(textwrap.dedent(notice[notice.index("The collective work") :]), "utf-8")


if __name__ == "__main__":
    main()
