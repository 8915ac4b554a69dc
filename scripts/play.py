"""The same as `raingym play`."""

import sys

from raingym_cli import main

if __name__ == "__main__":
    main(["play", *sys.argv[1:]])
