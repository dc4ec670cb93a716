import shutil
import subprocess

import pytest

from condortop.main import main


@pytest.mark.skipif(not shutil.which("bash"), reason="no bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("--an", ["--anonymize"]),
        ("ap1 --fail-on w", ["warning"]),
        ("-f ho", ["hosts.txt"]),
        ("tic", ["ticket.eml"]),
    ],
)
def test_bash_completes_options_their_values_and_paths(tmp_path, capsys, typed, offered):
    with pytest.raises(SystemExit, match="0"):
        main(["--completion", "bash"])
    for name in "hosts.txt", "ticket.eml":
        (tmp_path / name).touch()
    press_tab = f"""
        COMP_WORDS=(condortop {typed}); COMP_CWORD={len(typed.split())}
        $(complete -p condortop | sed 's/.*-F \\([^ ]*\\).*/\\1/')
        echo "${{COMPREPLY[@]}}"
    """
    run = subprocess.run(
        ["bash", "-c", capsys.readouterr().out + press_tab], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.stdout.split() == offered
