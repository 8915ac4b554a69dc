"""`python -m raingym_cli` is the same as `raingym`."""

from raingym_cli import main

if __name__ == "__main__":
    main()
