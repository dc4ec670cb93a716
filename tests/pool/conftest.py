import pytest

from tests.pool.handle import own_pool


@pytest.fixture(scope="session")
def pool():
    """A fresh pool, shared by the whole test run. Mark the tests that use it with `pytest.mark.pool`."""
    with own_pool("test") as pool:
        pool.up()
        yield pool
