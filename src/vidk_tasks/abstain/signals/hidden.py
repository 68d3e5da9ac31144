"""A linear probe on the model's hidden state at the end of the prompt, before any token is generated."""

from vidk_tasks.abstain.signals.signal import Signal

HIDDEN = Signal("hidden", needs="hidden_states")
