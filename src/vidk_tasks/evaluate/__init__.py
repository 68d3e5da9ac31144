"""One task on one model. Nothing here knows of lmms-eval."""
