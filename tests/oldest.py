"""Prints each lower bound in pyproject.toml as an exact version, for `make test-oldest` to install."""

import re
from pathlib import Path

if __name__ == "__main__":
    project = Path(__file__).parent.parent.joinpath("pyproject.toml").read_text().partition("[project]")[2]
    for name, version in re.findall(r'"([\w-]+)>=([\d.]+)', project):
        print(f"{name}=={version}")
