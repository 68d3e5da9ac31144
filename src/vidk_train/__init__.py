"""Teaches a model to refuse what it does not know. Its interface is the `vidk-train` command."""

__all__: list[str] = []
