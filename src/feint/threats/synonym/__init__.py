"""The `synonym` threat: where a word may go, what may take its place, and how likely that is to be sound."""
