from tests.cli.conftest import evframe

__all__ = ["evframe"]
