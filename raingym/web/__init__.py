"""Exports games and replays as single HTML files. The page's own script and style are in `static/`."""
