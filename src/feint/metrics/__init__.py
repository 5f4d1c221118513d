"""Distances, language quality, task scores and intervals."""
