"""`python -m doggedly`."""

import sys

from doggedly.cli import main

if __name__ == "__main__":
    sys.exit(main())
