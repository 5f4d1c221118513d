"""The default word vectors, built once into the user's cache."""

import os
import sys
from pathlib import Path

import numpy as np
import platformdirs
import safetensors.numpy
from filelock import FileLock

from feint.protocol.errors import InputError, one_line
from feint.protocol.outputs import Floats

VERSION = 1
"""Raised by any change to what `build` returns."""
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSIONS = 256
ANCHOR = 0.1
STEPS = 30
_BATCH = 2048


def cache_path() -> Path:
    folder = os.environ.get("FEINT_CACHE") or platformdirs.user_cache_dir("feint")
    return Path(folder).expanduser() / f"counter-fitted-v{VERSION}.safetensors"


def load() -> tuple[list[str], Floats]:
    path = cache_path()
    try:
        if not path.exists():
            _store(path)
        stored = safetensors.numpy.load_file(path)
        return stored["words"].tobytes().decode().split("\n"), stored["vectors"]
    except (OSError, KeyError, safetensors.SafetensorError) as error:
        raise InputError(
            f"can't keep word vectors in {path} ({one_line(error, 120)}); "
            "delete that file, or set FEINT_CACHE to a folder that you can write to"
        ) from error


def _store(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    print(f"Building word vectors into {path}. This takes a minute or two, once.", file=sys.stderr, flush=True)
    with FileLock(path.with_suffix(".lock")):
        if path.exists():  # Another process built them meanwhile.
            return
        words, vectors = build()
        listed = np.frombuffer("\n".join(words).encode(), np.uint8)
        partial = path.with_suffix(".partial")
        partial.write_bytes(safetensors.numpy.save({"words": listed, "vectors": vectors.astype(np.float16, "C")}))
        partial.replace(path)


def build() -> tuple[list[str], Floats]:
    from feint.lexicon.vectors.word_pairs import vocabulary
    from feint.models.encoder import sentence_encoder

    words, encoder = vocabulary(), sentence_encoder(ENCODER)
    encoded = np.concatenate([encoder(words[start : start + _BATCH]) for start in range(0, len(words), _BATCH)])
    return words, specialise(words, encoded)


def specialise(words: list[str], encoded: Floats) -> Floats:
    """From an encoder's vectors, in which related words are near, to ones in which synonyms are."""
    from feint.lexicon.vectors.counter_fitting import Pairs, cosines, counter_fit, unit
    from feint.lexicon.vectors.word_pairs import antonym_pairs, synonym_pairs

    rows = {word: row for row, word in enumerate(words)}
    vectors, synonyms = unit(half_whitened(encoded)), synonym_pairs(rows)
    # A link that the encoder sees nothing of rests on a rare sense, as that of "good" with "bully" does.
    trusted = Pairs(synonyms.rows, synonyms.weights * cosines(vectors, synonyms.rows).clip(0.05))
    return counter_fit(vectors, trusted, antonym_pairs(rows), ANCHOR, STEPS)


def half_whitened(vectors: Floats) -> Floats:
    """The main axes, with the strongest damped: what most words share says little about any."""
    centred = vectors - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    damped: Floats = centred @ axes[:, -DIMENSIONS:] * variances[-DIMENSIONS:] ** -0.25
    return damped
