"""A command in tmux: press its keys, read its screen, save it as a picture."""

from __future__ import annotations

import io
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from condortop.core.sources.demo import HOPS, RECORDING, WORKFLOWS

FOLDER = Path(__file__).parent
CONDORTOP = str(Path(sys.executable).with_name("condortop"))
DEMO = [str(RECORDING), str(WORKFLOWS), str(HOPS)]
"""The recordings of --demo, as they stand at their end."""
READ = r"(?s)\A(?!.*(… waiting for|… starting|Reading…)).*\d/\d+ hosts?"
"""Matches once every host has been read."""
_ANSI = [(0, 0, 0), (205, 49, 49), (13, 188, 121), (229, 229, 16), (36, 114, 200), (188, 63, 188), (17, 168, 205)]
_COLOURS = TerminalTheme((18, 18, 18), (224, 224, 224), [*_ANSI, (229, 229, 229)])
_SVG = """<svg viewBox="0 0 {terminal_width} {terminal_height}" xmlns="http://www.w3.org/2000/svg"
xml:space="preserve">
<style>text {{ font-family: DejaVu Sans Mono; font-size: {char_height}px }} {styles}</style>
<defs>{lines}</defs><rect width="100%" height="100%" fill="#121212"/>{backgrounds}{matrix}</svg>"""


class Terminal:
    def __init__(self, socket: Path) -> None:
        self._socket = socket

    def tmux(self, *arguments: str) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", str(self._socket), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def text(self) -> str:
        return self.tmux("capture-pane", "-p")

    def wait_for(self, pattern: str, seconds: float = 30) -> str:
        deadline = time.monotonic() + seconds
        while not re.search(pattern, text := self.text()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{pattern!r} did not appear in:\n{text}")
            time.sleep(0.02)
        return text

    def press(self, *keys: str) -> None:
        for key in keys:
            self.tmux("send-keys", key)
            time.sleep(0.4)

    def capture(self) -> str:
        """With its colours."""
        return self.tmux("capture-pane", "-p", "-e", "-N").removesuffix("\n")

    def save(self, path: Path, captured: str = "") -> None:
        with_few_colours(self.picture(captured)).save(path, optimize=True)

    def picture(self, captured: str = "") -> Image.Image:
        rows = captured or self.capture()
        width = int(self.tmux("display", "-p", "#{pane_width}"))
        console = Console(record=True, file=io.StringIO(), width=width, color_system="truecolor", no_color=False)
        console.print(Text.from_ansi(rows, no_wrap=True))
        svg = console.export_svg(theme=_COLOURS, code_format=_SVG, font_aspect_ratio=0.6021)
        png = subprocess.check_output(["rsvg-convert", "--width", str(width * 8)], input=svg.encode())
        return Image.open(io.BytesIO(png)).convert("RGB")


def with_few_colours(picture: Image.Image, count: int = 128) -> Image.Image:
    """A third of the size on disk."""
    return picture.quantize(count, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)


@contextmanager
def terminal(command: list[str], width: int, height: int) -> Iterator[Terminal]:
    with tempfile.TemporaryDirectory() as folder:
        session = Terminal(Path(folder, "tmux"))
        shell = f"COLORTERM=truecolor {shlex.join(command)}; echo ended with $?; sleep 60"
        session.tmux("set", "-g", "status", "off", ";", "new-session", "-d", f"-x{width}", f"-y{height}", shell)
        try:
            yield session
        finally:
            session.tmux("kill-server")
