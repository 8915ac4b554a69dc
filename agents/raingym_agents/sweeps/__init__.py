"""Sweeps over ids, algorithms and seeds: running them, here or on Ray, and reporting on them."""
