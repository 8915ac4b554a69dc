"""Scores of whole runs: their file, and the statistics, tables and plots that compare algorithms."""
