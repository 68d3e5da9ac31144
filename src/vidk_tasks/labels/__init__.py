"""Known or Unknown."""
