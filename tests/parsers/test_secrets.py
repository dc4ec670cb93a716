import pytest

from condortop.parsers.secrets import mask
from condortop.parsers.splitter import LONGEST_RECORD
from tests.parsers.helpers import splitter, texts

STARTD = "<192.0.2.5:9618?CCBID=192.0.2.1:9618#77&noUDP>"
CLAIM = f"{STARTD}#1735786470#46#"
KEY = "0123456789abcdef0123456789abcdef"
SECRETS = [
    (f"{CLAIM}{KEY}", f"{CLAIM}..."),
    (f"{CLAIM}2837465019", f"{CLAIM}..."),
    (f'{CLAIM}[Encryption="YES";CryptoMethods="AES";]{KEY}', f"{CLAIM}..."),
    (f"{CLAIM}{KEY[:9]}\n{KEY[9:]}", f"{CLAIM}..."),
    (f"{CLAIM}{KEY},{CLAIM}{KEY}", f"{CLAIM}...,{CLAIM}..."),
    ("<192.0.2.5:1948>#2837465019", "<192.0.2.5:1948>#..."),
    (f"transkey=1#{KEY}", "transkey=1#..."),
    (f'TransferKey = "2#{KEY}"', 'TransferKey = "2#..."'),
    ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbGljZSJ9.c2lnbmF0dXJlLXNpZ25hdHVyZQ", "eyJ..."),
]


@pytest.mark.parametrize(("secret", "masked"), SECRETS)
def test_a_secret_is_masked_wherever_the_bytes_are_cut(secret, masked):
    data = f"01/02/25 03:04:05 Got ({secret}) today\n".encode()
    for cut in range(len(data)):
        reader = splitter()
        (record,) = reader.feed("f", 0, data[:cut]) + reader.feed("f", cut, data[cut:]) + reader.flush()
        assert record.message == f"Got ({masked}) today"


@pytest.mark.parametrize("text", [f"{CLAIM}...", STARTD, "ap1.example.org#12.0#1735786470", "job #3 of #4"])
def test_what_is_public_stays(text):
    assert mask(text) == text


def test_cutting_a_long_line_lays_no_secret_open():
    for keep in range(1, len(KEY)):
        padding = "x" * (LONGEST_RECORD // 4 - len(CLAIM) - keep)
        (text,) = texts(f"{padding}{CLAIM}{KEY} {'y' * LONGEST_RECORD}\n")
        assert f"#46#{KEY[0]}" not in text
