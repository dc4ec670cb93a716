import pytest

from tests.support.logs import write
from tests.support.runs import Logs


@pytest.fixture(autouse=True)
def config_file(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("config")
    (home / "condortop").mkdir()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    return home / "condortop" / "config.toml"


@pytest.fixture
def folder(tmp_path):
    logs = Logs()
    logs.claim(0)
    logs.run("12.0", 1, 10, code=3)
    logs.say("ap1/ShadowLog", 5, "(12.0) (400): \x1b]52;c;aGk=\x07 [red] <10.0.0.1:9618>#1767614400#7#0123456789abcdef")
    logs.say("ep1/StarterLog.slot1", 5, "(pid:700) Env = TOKEN=hunter2 HOME=/home/ada")
    logs.run("12.1", 11, 20, starter=710)
    write(tmp_path / "logs", logs.files)
    return tmp_path / "logs"
