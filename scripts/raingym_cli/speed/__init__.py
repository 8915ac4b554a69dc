"""The speed benchmark behind `raingym speed`."""
