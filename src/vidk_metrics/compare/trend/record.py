"""What every form of a trend shows."""

from vidk_metrics.compare.series import Series
from vidk_metrics.records import Stored


class Trend(Stored):
    series: list[Series]
    """One for each of the leaderboard's columns."""
    notes: list[str]
