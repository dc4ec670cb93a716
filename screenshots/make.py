"""The pictures of the packaged recording: `python -m screenshots.make`. Needs tmux and rsvg-convert."""

from screenshots.terminal import CONDORTOP, FOLDER, READ, RECORDING, terminal

# Name, size, arguments and keys.
PICTURES = [
    ("job", (200, 40), "--job ap1#8.0", "]"),
    ("job-120x40-light", (120, 40), "--job ap1#18.0 --theme light", ""),
    ("job-80x24", (80, 24), "--job ap1#4.0", ""),
    ("why", (100, 30), "--job ap1#10.0", "v"),
    ("pool", (130, 36), "", ""),
    ("pool-80x24-light", (80, 24), "--theme light", ""),
    ("slot", (130, 36), "--slot slot2@ep2", ""),
]


def main() -> None:
    for name, size, arguments, keys in PICTURES:
        with terminal([CONDORTOP, RECORDING, *arguments.split()], *size) as screen:
            screen.wait_for(READ)
            screen.press(*keys)
            screen.save(FOLDER / f"{name}.png")


if __name__ == "__main__":
    main()
