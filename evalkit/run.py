"""The entry point: `evalkit` and `python -m evalkit.run`."""

import sys

from evalkit.cli.main import dispatch


def main() -> None:
    sys.exit(dispatch(sys.argv[1:]))


if __name__ == "__main__":
    main()
