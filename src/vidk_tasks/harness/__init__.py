"""The lmms-eval plugin, and the only importer of lmms-eval."""
