"""Scheduling, batching, budgets, confirmation and probes of the victim."""
