"""A site's own messages, from config.toml."""

import json

import pytest

from condortop.core.diagnose.rules.job.configured import teach
from condortop.main import main
from tests.diagnose.helpers import log, shadow, shadow_exit, starter
from tests.support.logs import write

RULE = {
    "log": '"StarterLog"',
    "pattern": r"'repository (?P<repo>\S+) is gone'",
    "sentence": '"CVMFS has lost {repo}."',
    "advice": '"Run `cvmfs_config probe` on {host}."',
}
GONE = "repository sw.example.org is gone"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(files, *args, text=None, **changes):
        keys = "".join(f"{key} = {value}\n" for key, value in (RULE | changes).items() if value)
        write(tmp_path, {"config/condortop/config.toml": text or f"[[rules]]\n{keys}"})
        write(tmp_path / "logs", {name: log(lines) for name, lines in files.items()})
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
        status = main([str(tmp_path / "logs"), "--json", *args])
        output = capsys.readouterr()
        return json.loads(output.out)["findings"] if status == 0 else (status, output.err)

    yield run
    teach([])


@pytest.mark.parametrize(
    "line", [f"site check: {GONE}", f'ERROR "The job wrapper failed to execute the job: {GONE}" at line 1 in file a']
)
def test_a_sites_message_is_the_verdict_whether_or_not_its_line_has_a_shape(run, line):
    files = {"ap1/ShadowLog": shadow(shadow_exit(9, 107)), "ep1/StarterLog.slot1": starter(f"9 {line}")}
    (finding,) = run(files, "--job", "1.0")
    assert (finding["kind"], finding["severity"]) == ("site-rule", "error")
    assert finding["summary"] == "Job 1.0 failed on slot1@ep1: CVMFS has lost sw.example.org."
    assert finding["advice"] == "Run `cvmfs_config probe` on ep1."


def test_a_line_of_no_job_is_a_finding_about_its_host(run):
    (finding,) = run({"ep1/StartLog": f"5 cron: {GONE}\n9 cron: {GONE}"}, log='"startlog"', severity='"warning"')
    assert finding["summary"] == "StartLog on ep1 reports (2 times): CVMFS has lost sw.example.org."
    assert (finding["severity"], finding["host"], len(finding["evidence"])) == ("warning", "ep1", 2)


def test_a_rule_reads_only_its_own_log(run):
    assert run({"ep1/StartLog": f"5 cron: {GONE}"}) == []


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"log": '"KernelLog"'}, "rules[1].log is 'KernelLog'; use one of SchedLog"),
        ({"pattern": "'(open'"}, "rules[1].pattern is not a regular expression"),
        ({"pattern": "'.*'"}, "rules[1].pattern matches every line"),
        ({"sentence": '"Lost {2}"'}, "rules[1].sentence uses {2}, and the pattern has no such group"),
        ({"advice": ""}, "rules[1].advice is missing"),
        ({"advice": "3"}, "rules[1].advice must be text"),
        ({"severity": '"fatal"'}, "rules[1].severity is 'fatal'"),
        ({"patern": '"a"'}, "rules[1] has the unknown key 'patern'"),
        ({"text": '[rules]\nlog = "StartLog"'}, "begin each rule with [[rules]]"),
    ],
)
def test_a_bad_rule_is_refused_with_its_file_and_key(run, changes, words):
    status, error = run({"ep1/StartLog": "5 a line"}, **changes)
    assert status == 2 and "config.toml: " in error and words in error
