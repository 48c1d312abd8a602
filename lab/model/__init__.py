"""The classifier to take away: its file, its checks, and scoring new rows."""
