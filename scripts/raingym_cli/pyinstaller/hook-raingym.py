"""What PyInstaller cannot see by itself: raingym imports games, agents and commands by name, and reads data files."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

PACKAGES = ("raingym", "raingym_agents", "raingym_cli")
hiddenimports = [
    name for package in PACKAGES for name in collect_submodules(package, lambda name: "pyinstaller" not in name)
]
datas = [file for package in PACKAGES for file in collect_data_files(package)]
