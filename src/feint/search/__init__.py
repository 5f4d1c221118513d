"""What to try next: position rankers and searches. None of them calls a model."""
