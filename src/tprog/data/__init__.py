"""Data sets, built-in tasks, file readers, splits and scores."""
