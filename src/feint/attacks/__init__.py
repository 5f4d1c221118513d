"""Methods as recipes: a threat, a search and the defaults of their paper."""
