"""The stored record of a run: settings, results, summary and resuming."""
