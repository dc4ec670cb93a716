"""Files that a full disk cut, and ads that are long or spelt otherwise, lose nothing else."""

import json

import pytest

from condortop.parsers.record import EVENT
from condortop.parsers.tools.classad import parse_ads, whole_ads
from tests.parsers.helpers import parse
from tests.saved.helpers import opened

SUBMITTED = {"EventTypeNumber": 0, "SubmitHost": "<192.0.2.1:9618>"}
STARTED = {"EventTypeNumber": 1, "ExecuteProps": {"Cpus": 1}, "SlotName": "slot1@ep12"}
HELD = {"EventTypeNumber": 12, "HoldReason": "Out of {memory}", "HoldReasonCode": 34, "HoldReasonSubCode": 102}
ENDED = {"ToE": {"Who": "itself"}, "EventTypeNumber": 5, "ReturnValue": 3}
CLASSIC = {
    0: "Job submitted from host: <192.0.2.1:9618>",
    1: "Job executing on host: <192.0.2.2:9618>\n\tSlotName: slot1@ep12",
    12: "Job was held.\n\tOut of {memory}\n\tCode 34 Subcode 102",
    5: "Job terminated.\n\t(1) Normal termination (return value 3)",
}


def xml(ad, indent=""):
    def value(it):
        return xml(it, "    ") if isinstance(it, dict) else f"<i>{it}</i>" if isinstance(it, int) else escaped(it)

    def escaped(text):
        return f"<s>{text.replace('<', '&lt;').replace('>', '&gt;')}</s>"

    return (
        "<c>\n" + "".join(f'{indent}    <a n="{name}">{value(it)}</a>\n' for name, it in ad.items()) + f"{indent}</c>"
    )


def event(form, fields, cluster=7, second=0):
    number, stamp = fields["EventTypeNumber"], f"2025-02-16T17:23:{second:02}"
    if form == "classic":
        return f"{number:03} ({cluster:03}.000.000) {stamp.replace('T', ' ')} {CLASSIC[number]}\n...\n"
    ad = {**fields, "Cluster": cluster, "Proc": 0, "EventTime": stamp}
    return {"xml": xml(ad), "json": json.dumps(ad, indent=2), "json line": json.dumps(ad)}[form] + "\n"


FORMS = ["classic", "xml", "json", "json line"]


def told(record):
    return record.job, record.kind, record.time, record.text, record.given


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("fields", [STARTED, HELD], ids=["started", "held"])
def test_an_event_cut_at_any_length_hides_no_other_and_says_nothing_untrue(form, fields):
    first, cut, last = event(form, SUBMITTED), event(form, fields, 8, 11), event(form, ENDED, second=22)
    whole = parse(first + cut + last, EVENT)
    for length in range(len(cut)):
        for stump in cut[:length], cut[:length] + cut[: length // 2]:
            before, *between, after = parse(first + stump + last, EVENT)
            assert (told(before), told(after)) == (told(whole[0]), told(whole[2])), stump
            assert after.position == len(first + stump)
            for record in filter(lambda record: record.job, between):
                assert told(record)[:3] == told(whole[1])[:3], stump
                for field in "slot", "hold", "subcode", "address":
                    assert record.get(field) in ("", whole[1].get(field)), stump


@pytest.mark.parametrize("form", FORMS)
def test_a_file_with_a_cut_event_is_still_an_event_log(tmp_path, form):
    cut = event(form, STARTED, 8, 11)
    start, end = event(form, SUBMITTED) + event(form, STARTED, second=5), event(form, ENDED, second=22)
    for length in (1, 2, 3, 4, 9, 20, 36, 50, 79, *range(len(cut) - 3, len(cut))):
        for text in start + cut[:length] + end, cut[:length] + start + end:
            (tmp_path / "job.log").write_text(text)
            (job,) = opened(tmp_path / "job.log", "7.0").jobs
            assert (job.state, [attempt.exit_code for attempt in job.attempts]) == ("completed", [3]), text


def ad(cluster, **more):
    ran = {"JobCurrentStartDate": 1739700005, "NumShadowStarts": 1, "LastRemoteHost": "slot1@ep1", "ExitCode": 1}
    ids = {"ClusterId": cluster, "ProcId": 0, "Owner": "ada", "QDate": 1739700000, "RequestMemory": 128}
    ended = {"JobStatus": 4, "EnteredCurrentStatus": 1739700065, "CompletionDate": 1739700065}
    return dict(sorted({**ran, **ids, **ended, **more}.items()))


def printed(ads, form):
    if form == "json":
        return json.dumps(ads, indent=2)
    end = "*** Offset = 0\n" if form == "history" else "\n"
    return "".join("".join(f"{name} = {json.dumps(it)}\n" for name, it in each.items()) + end for each in ads)


@pytest.mark.parametrize("form", ["long", "history", "json"])
@pytest.mark.parametrize(
    ("name", "size", "which"),
    [("Arguments", 40_000, 1), ("Environment", 40_000, 1), ("Arguments", 5 << 20, 1), ("TransferInput", 5 << 20, 2)],
)
@pytest.mark.slow
def test_a_long_attribute_hides_no_ad(tmp_path, form, name, size, which):
    ads = [ad(cluster, **{name: 'in/"a",' * (size // 7)} if cluster == which else {}) for cluster in (1, 2, 3)]
    (tmp_path / "saved.txt").write_text(printed(ads, form))
    jobs = opened(tmp_path, None).jobs
    assert sorted((job.id, job.owner, job.state) for job in jobs) == [(f"{n}.0", "ada", "completed") for n in (1, 2, 3)]


@pytest.mark.parametrize("form", ["long", "json"])
def test_a_long_value_is_cut_alike_however_it_arrives(form):
    text, ads, rest = printed([ad(1, Arguments='a"b' * 100_000), ad(2)], form), [], ""
    for start in range(0, len(text), 50_001):
        more, rest = whole_ads(rest + text[start : start + 50_001])
        ads += more
    assert ads + parse_ads(rest) == parse_ads(text)
    assert ads[0].text("Arguments").endswith("[... cut: longer than 128 KiB]")


@pytest.mark.parametrize("form", ["long", "json"])
@pytest.mark.parametrize("spelt", [str.lower, str.upper])
def test_names_have_no_case(tmp_path, form, spelt):
    usual = ad(1, RequestGPUs=2)
    (tmp_path / "saved.txt").write_text(printed([{spelt(name): it for name, it in usual.items()}], form))
    (job,) = opened(tmp_path).jobs
    assert job.ad == parse_ads(printed([usual], "long"))[0]


def test_a_value_that_names_an_attribute_has_no_case_either():
    (parsed,) = parse_ads("DiskUsage = 17\nRequestDisk = diskusage\nErr = UNDEFINED\n")
    assert (parsed.number("RequestDisk"), parsed.text("Err")) == (17, "")
