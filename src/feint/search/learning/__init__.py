"""Published searches that learn from a row's earlier queries."""
