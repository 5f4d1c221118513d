"""Word vectors: feint's own counter-fitted ones, or those of a user's file."""

from feint.lexicon.vectors.lookup import DEFAULT_VECTORS, Neighbours, WordVectors, word_vectors

__all__ = ["DEFAULT_VECTORS", "Neighbours", "WordVectors", "word_vectors"]
