"""The render modes: one env's picture and window, and the lists of pictures that a vector env collects."""
