"""``python -m evframe_gui``."""

import sys

from evframe_gui import main

if __name__ == "__main__":
    sys.exit(main())
