import json

import pytest

from condortop.parsers.tools.classad import parse_ads, whole_ads

FIRST = {
    "ClusterId": "12",
    "HoldReason": r'"no \"a = b\" in C:\dir"',
    "DiskUsage": "17.0",
    "RequestDisk": "DiskUsage",
    "Requirements": '"a" == "b"',
    "ExitBySignal": "true",
    "Lease": "undefined",
    "Counts": "[ Cedar = 1 ]",
}
LONG = "".join(f"{name} = {value}\n" for name, value in FIRST.items())
AS_JSON = {
    "ClusterId": 12,
    "HoldReason": r'no "a = b" in C:\dir',
    "DiskUsage": 17.0,
    "RequestDisk": "/Expr(DiskUsage)/",
    "Requirements": '/Expr("a" == "b")/',
    "ExitBySignal": True,
    "Lease": None,
    "Counts": {"Cedar": 1},
}
FORMS = {
    "long": f"\n\n-- Schedd: ap1 : <10.0.0.1:9618> @ 01/05/26 10:00:00\n{LONG}\nClusterId = 13\n\n",
    "windows": f"{LONG}\nClusterId = 13\n\n".replace("\n", "\r\n"),
    "history": f"{LONG}*** Offset = 0 ClusterId = 12 ProcId = 0\nClusterId = 13\n*** EPOCH ClusterId=13\n",
    "json": f'[\n{json.dumps(AS_JSON, indent=2)}\n,\n{{\n  "ClusterId": 13\n}}\n]\n',
    "jsonl": f'{json.dumps(AS_JSON)}\n{{"ClusterId": 13}}\n',
    "one line": json.dumps([AS_JSON, {"ClusterId": 13}]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_ads(form):
    assert [ad.attributes for ad in parse_ads(FORMS[form])] == [FIRST, {"ClusterId": "13"}]


@pytest.mark.parametrize("form", FORMS)
def test_text_may_be_cut_anywhere(form):
    text = FORMS[form]
    for cut in range(len(text)):
        before, rest = whole_ads(text[:cut])
        assert before + parse_ads(rest + text[cut:]) == parse_ads(text), cut


def test_values():
    (ad,) = parse_ads(LONG)
    assert [ad.text(name) for name in ("HoldReason", "Requirements", "Lease", "Absent")] == [
        r'no "a = b" in C:\dir',
        '"a" == "b"',
        "",
        "",
    ]
    assert [ad.number(name) for name in ("ClusterId", "RequestDisk", "Requirements", "Absent")] == [12, 17, None, None]
    assert ad.flag("ExitBySignal") and not ad.flag("Lease")


def test_a_damaged_json_ad_loses_only_itself():
    assert [ad.attributes for ad in parse_ads('{"A": 1}\n{"A": 2, "B\n{"A": 3}\n')] == [{"A": "1"}, {"A": "3"}]
