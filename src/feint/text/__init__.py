"""Samples, words with offsets, edits and protected spans. Nothing here imports a heavy library."""
