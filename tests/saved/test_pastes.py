"""Logs quoted in mails and tickets give the story that the files give."""

import html
import quopri
import random
import textwrap
from email.message import EmailMessage

import pytest

from condortop.parsers.paste import mail
from tests.diagnose.helpers import event, log
from tests.saved.helpers import LOGS, SHADOW, STARTD, STARTER, STORY, opened, refusal, story

MAIL = (
    f"Hi all,\n\nmy job is evicted at 10:01:00, and I cannot see why. The submit side has\n\n{SHADOW}\n"
    f"On the worker, the StartLog says:\n\n{STARTD}\nand StarterLog.slot1:\n\n{STARTER}\nThanks,\nAlice\n"
)


def each(change, text=MAIL):
    return "\n".join(map(change, text.split("\n")))


def wrapped(width):
    return each(lambda line: textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False))


FORMS = {
    "plain": MAIL,
    "quoted twice": each(lambda line: f"> > {line}"),
    "indented": textwrap.indent(MAIL, "    "),
    "commented": each(lambda line: f"# {line}"),
    "wrapped at 72": wrapped(72),
    "wrapped at 78": wrapped(78),
    "wrapped and quoted": each(lambda line: f"> {line}", wrapped(72)),
    "cut by a terminal": each(lambda line: "\n".join(line[n : n + 80] for n in range(0, len(line), 80))),
    "no empty lines": wrapped(72).replace("\n\n", "\n"),
    "double spaced": wrapped(72).replace("\n", "\n\n"),
    "quoted again in a reply": f"Look at\n\n{''.join(STARTD.splitlines(True)[6:8])}\n" + each(lambda line: f"> {line}"),
    "no prose at all": SHADOW + STARTD + STARTER,
    "grep -n": "".join(
        f"{name}:{n}:{line}\n" for name, text in LOGS.items() for n, line in enumerate(text.splitlines(), 1)
    ),
    "tail": "".join(f"==> {name} <==\n{text}" for name, text in LOGS.items()),
    "fenced": f"My logs:\n```text\n{SHADOW}```\nand\n~~~\n{STARTD}~~~\n"
    f"StarterLog.slot1:\n{{code}}\n{STARTER}{{code}}\nThanks",
    "in backticks": f"I see `{SHADOW.strip()}` there.\n```{STARTD.strip()}```\n"
    f"StarterLog.slot1:\n`{STARTER.strip()}`\n",
    "numbered and quoted": each(lambda line: f">      7\t{line}" if line[:1].isdigit() else f"> {line}"),
    "journal in a mail": each(lambda line: f"Mar 04 10:00:00 box condor[7]: {line}" if line[:1].isdigit() else line),
    "windows": "\ufeff" + MAIL.replace("\n", "\r\n"),
    "html": f"<html><body><p>{html.escape(MAIL).replace(chr(10), '<br>')}</p></body></html>",
    "quoted-printable": "MIME-Version: 1.0\nContent-Transfer-Encoding: quoted-printable\n\n"
    + quopri.encodestring(MAIL.encode()).decode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_mail_gives_the_same_story_as_the_files(tmp_path, form):
    (tmp_path / "mail.txt").write_bytes(FORMS[form].encode())
    assert story(tmp_path / "mail.txt") == STORY


def test_two_daemons_may_say_the_same_in_one_second(tmp_path):
    both = STARTD.replace(
        "slot1: State change: preempting claim based on machine rank", "Got SIGTERM. Performing graceful shutdown."
    )
    (tmp_path / "mail.txt").write_text(f"StartLog:\n{both}\nStarterLog:\n{STARTER}")
    lines = opened(tmp_path / "mail.txt").stories[0].lines
    assert sorted(line.log for line in lines if "SIGTERM" in line.text) == ["StartLog", "StarterLog"]


def test_an_event_that_lost_its_indent_keeps_its_reason(tmp_path):
    reason = "Failed to execute '/home/alice/a/very/long/path/to/run.sh':\nNo such file or directory"
    text = event(12, 0, f"Job was held.\n{reason}\nCode 6 Subcode 2").replace("\t", "")
    (tmp_path / "mail.txt").write_text(f"My log says\n{text}What now?\n")
    assert opened(tmp_path / "mail.txt").findings[0].summary.endswith("run.sh: No such file or directory.")


@pytest.mark.parametrize(("at", "due"), [(60, "preempted"), (900, "evicted")])
def test_lines_that_name_no_job_are_its_only_if_they_end_with_it(tmp_path, at, due):
    fragment = log(
        f"{at} State change: PREEMPT is TRUE\n{at} Changing state and activity: Claimed/Busy -> Preempting/Vacating"
    )
    (tmp_path / "mail.txt").write_text(f"{SHADOW}\nOn the worker:\n\n{fragment}")
    snapshot = opened(tmp_path / "mail.txt")
    assert snapshot.findings[0].kind == due
    assert any("PREEMPT" in line.text for line in snapshot.stories[0].lines) == (due == "preempted")


@pytest.mark.parametrize("text", ["We meet on 12/31 at 10:00:00.\n", "<html>&#" + "9" * 5000 + ";"])
def test_a_mail_without_log_lines_says_so(tmp_path, text):
    (tmp_path / "mail.txt").write_text(text)
    assert "no HTCondor log line" in refusal(tmp_path / "mail.txt")


@pytest.mark.parametrize("form", ["tail", "grep -n"])
def test_the_paths_that_tail_and_grep_print_name_the_hosts(tmp_path, form):
    (tmp_path / "out.txt").write_text(FORMS[form])
    snapshot = opened(tmp_path / "out.txt")
    assert ([host.name for host in snapshot.hosts], snapshot.jobs[0].label) == (["ap1", "ep1"], "ap1#1.0")


@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
@pytest.mark.parametrize("encoding", ["8bit", "quoted-printable", "base64"])
def test_a_mail_is_decoded_by_its_own_charset(tmp_path, charset, encoding):
    message = EmailMessage()
    message.set_content(SHADOW.replace("is being evicted", "of jürgen is being evicted"), charset=charset, cte=encoding)
    (tmp_path / "mail.eml").write_bytes(bytes(message))
    assert any("of jürgen is" in line.text for line in opened(tmp_path / "mail.eml").stories[0].lines)


def test_a_mail_that_names_no_charset_is_utf_8():
    assert mail.plain_text("MIME-Version: 1.0\n\njürgen".encode()).endswith("\njürgen")


def test_no_broken_mail_crashes_the_decoder():
    message = EmailMessage()
    message["Date"], message["Subject"] = "Tue, 4 Mar 2025 10:00:00 +0100", "jürgen's job"
    message.set_content("jürgen")
    message.add_attachment(SHADOW.encode(), "application", "octet-stream", filename="ShadowLog")
    message.set_boundary("cut")
    whole, with_log = bytes(message), 0
    for seed in range(400):
        chance, data = random.Random(seed), whole
        for _ in range(3):
            at = chance.randrange(420)
            data = data[:at] + bytes(chance.choices(b"\";:=*(<@\n\xff?'0", k=2)) + data[at + chance.randrange(4) :]
        with_log += "is being evicted" in mail.plain_text(data)
    assert with_log > 20
