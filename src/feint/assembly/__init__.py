"""Names and settings, turned into objects."""
