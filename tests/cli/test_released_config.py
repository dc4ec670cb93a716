"""Each released form of config.toml still opens whole. The samples are never to be edited."""

import shutil
from pathlib import Path

import pytest

from condortop import config
from tests.support.command import answer

SAMPLES = Path(__file__).with_name("released")


@pytest.mark.parametrize("name", ["config-1.toml", "config-2.toml"])
def test_the_theme_and_the_host_lists(config_file, name):
    shutil.copy(SAMPLES / name, config_file)
    settings = config.load()
    assert (settings.theme, settings.hosts) == ("light", {"prod": ["ap1", "ep[01-40]"]})


def test_the_opensearch_table(config_file):
    shutil.copy(SAMPLES / "config-2.toml", config_file)
    settings = config.load().opensearch
    assert (settings.user, settings.password, settings.timeout) == ("reader", "not-a-real-one", 30)
    assert (settings.ca_file, settings.fields.host) == ("/etc/pki/site-ca.pem", "agent.hostname")


def test_a_site_s_rule(config_file, folder):
    shutil.copy(SAMPLES / "config-2.toml", config_file)
    log = folder / "ep1/StarterLog.slot1"
    log.write_text(log.read_text().replace("Env = TOKEN=hunter2 HOME=/home/ada", "repository sw.test is not mounted"))
    finding = answer(folder, "--job", "12.0")["findings"][0]
    assert (finding["kind"], finding["severity"]) == ("site-rule", "warning")
    assert "CVMFS has lost sw.test" in finding["summary"] and "`cvmfs_config probe` on ep1" in finding["advice"]
