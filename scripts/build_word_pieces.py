"""Build the bundled sketches of word pieces, which give the default search its first guesses.

python scripts/build_word_pieces.py
"""

from pathlib import Path

import numpy as np
import torch
import transformers
from textblob.en import sentiment

ENCODER = "sentence-transformers/all-mpnet-base-v2"
TABLE = Path(__file__).parent.parent / "src/feint/lexicon/data/word_pieces.npz"
COMPONENTS = 47
PLEASANT = "good great love enjoy delight success praise happy warm win improve fresh benefit joy gift comfort"
UNPLEASANT = "bad awful hate suffer disgust failure blame sad cold lose weak stale harm misery collapse waste"


def encode_pieces():
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
    model = transformers.AutoModel.from_pretrained(ENCODER, dtype=torch.bfloat16)
    vocabulary = tokenizer.get_vocab()
    pieces = sorted(piece for piece in vocabulary if piece.isascii() and piece[0] not in "[<")
    ids = torch.tensor([[tokenizer.cls_token_id, vocabulary[piece], tokenizer.sep_token_id] for piece in pieces])
    with torch.inference_mode():
        return pieces, torch.cat([model(batch)[0].float().mean(1) for batch in ids.split(512)]).numpy()


def tone(pieces, vectors):
    """A ridge regression from the vectors to how pleasant a word is."""
    known = {word: senses[None][0] for word, senses in sentiment.items()}
    known |= dict.fromkeys(PLEASANT.split(), 1.0) | dict.fromkeys(UNPLEASANT.split(), -1.0)
    rows = [index for index, piece in enumerate(pieces) if piece in known]
    inputs, targets = vectors[rows], np.array([known[pieces[index]] for index in rows])
    return vectors @ np.linalg.solve(inputs.T @ inputs + 2 * np.eye(inputs.shape[1]), inputs.T @ targets)


def main():
    pieces, vectors = encode_pieces()
    whole = np.array([piece.isalpha() for piece in pieces])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= vectors[whole].mean(0)
    pleasant = tone(pieces, vectors)
    topics = vectors @ np.linalg.eigh(vectors[whole].T @ vectors[whole])[1][:, ::-1][:, :COMPONENTS]
    table = np.column_stack([pleasant / pleasant[whole].std(), topics / np.sqrt((topics[whole] ** 2).sum(1).mean())])
    steps = np.abs(table).max(0) / 31
    np.savez_compressed(
        TABLE,
        pieces=np.frombuffer("\n".join(pieces).encode(), np.uint8),
        levels=np.round(table / steps).astype(np.int8),
        steps=steps.astype(np.float32),
    )


if __name__ == "__main__":
    main()
