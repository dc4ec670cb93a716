"""What the manual shows is what the product does."""

import os
import re
import shlex
from pathlib import Path

import pytest

from tests.support.command import condortop

TOP = Path(__file__).parent.parent
EXAMPLES = re.findall(r"```console\n\$ condortop (.*?)\n(.*?)```", (TOP / "docs/examples.md").read_text(), re.S)
PAGES = [TOP / "README.md", TOP / "CHANGELOG.md", *sorted(TOP.glob("docs/*.md"))]


@pytest.mark.slow
@pytest.mark.parametrize(("command", "shown"), EXAMPLES, ids=[command for command, _ in EXAMPLES])
def test_an_example_prints_what_it_shows(command, shown):
    shown, _, status = shown.partition("$ echo $?\n")
    run = condortop(*shlex.split(command), env={**os.environ, "TZ": "UTC"})
    assert run.returncode == int(status or 0), run.stderr
    rest = " ".join(run.stdout.split())
    for part in re.split(r"(?m)^\.\.\.\n", shown):
        wanted = " ".join(part.split())
        assert wanted in rest
        rest = rest[rest.index(wanted) + len(wanted) :]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=[page.name for page in PAGES])
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_option_is_in_the_usage_page():
    options = set(re.findall(r"(?m)^  (?:-h, )?(--?\w[\w-]*)", condortop("--help").stdout))
    assert "--sudo-user" in options
    assert options <= set(re.findall(r"`(--?\w[\w-]*)", (TOP / "docs/usage.md").read_text()))
