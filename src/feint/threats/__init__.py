"""What may change: candidate generators, constraints and the named threats."""
