"""PyInstaller finds the hook in this folder through an entry point in pyproject.toml."""


def hook_folders() -> list[str]:
    return list(__path__)
