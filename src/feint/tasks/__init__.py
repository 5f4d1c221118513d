"""For each task: the shape of its labels, its goals as margins, and its protected spans."""
