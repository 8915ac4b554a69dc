"""The same as `raingym benchmark`."""

import sys

from raingym_cli import main

if __name__ == "__main__":
    main(["benchmark", *sys.argv[1:]])
