"""Refusing below a confidence: fitting a threshold, and asking a model that has one."""

from vidk_tasks.abstain.assistant import Answer, Assistant

__all__ = ["Answer", "Assistant"]
