import pytest

from condortop.parsers.address import is_plain_host, is_plain_name


@pytest.mark.parametrize("name", ["", "-pool", "ep1 ep2", 'ep1" || true', "ep1\n", "épi", "e" * 256])
def test_a_name_that_could_change_a_command_is_not_plain(name):
    assert not is_plain_name(name) and not is_plain_host(name)


def test_a_startd_has_a_plain_name_but_is_no_host():
    assert is_plain_name("glidein_7@ep1.example.org") and not is_plain_host("glidein_7@ep1.example.org")
    assert is_plain_host("ep-1.example.org")
