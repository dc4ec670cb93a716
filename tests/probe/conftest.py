from tests.faults.conftest import machines, watches, watching

__all__ = ["machines", "watches", "watching"]
