"""The release's number. It is apart from `raingym/__init__.py` so that nothing inside the package imports that."""

__version__ = "0.3.0"
