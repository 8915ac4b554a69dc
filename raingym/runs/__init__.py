"""The record of a run, its file, and that file's migrations."""
