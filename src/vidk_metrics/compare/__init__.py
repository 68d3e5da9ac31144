"""Comparing saved runs. Nothing here loads a model."""
