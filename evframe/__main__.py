"""``python -m evframe``."""

from evframe.cli import main

if __name__ == "__main__":
    main()
