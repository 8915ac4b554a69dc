"""The same as `raingym train`."""

import sys

from raingym_cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
