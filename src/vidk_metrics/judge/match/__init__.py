"""The last stage: whether an answer is the gold one, by its type."""
