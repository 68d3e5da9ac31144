"""Text in one spelling, and as words that can be compared."""
