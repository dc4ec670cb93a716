import secrets

import pytest

from tests.pool.handle import Pool


@pytest.fixture(scope="session")
def pool():
    """A fresh pool, shared by the whole test run. Mark the tests that use it with `pytest.mark.pool`."""
    pool = Pool(f"test-{secrets.token_hex(4)}")
    try:
        pool.up()
        yield pool
    finally:
        pool.down()
