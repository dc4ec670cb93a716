"""The pictures of the packaged recording: `python -m screenshots.make`. Needs tmux and rsvg-convert."""

from screenshots.terminal import CONDORTOP, DEMO, FOLDER, READ, terminal

# Name, size, arguments and keys.
PICTURES = [
    ("job", (200, 36), "--job ap1#8.0", "]"),
    ("job-80x24", (80, 24), "--job ap3#40.3", ""),
    ("hops", (200, 36), "--job ap4#115.0", ""),
    ("pool", (130, 36), "", ""),
    ("cluster", (120, 28), "--job ap3#40", ""),
    ("dag", (120, 18), "--job ap3#41.0", ""),
    ("user", (120, 30), "--user bio", ""),
    ("slot", (130, 36), "--slot slot2@ep2", ""),
    ("hosts", (80, 30), "", "H"),  # too narrow for the logs' paths, which are this checkout's
]


def main() -> None:
    for name, size, arguments, keys in PICTURES:
        with terminal([CONDORTOP, *DEMO, *arguments.split()], *size) as screen:
            screen.wait_for(READ)
            screen.press(*keys)
            screen.save(FOLDER / f"{name}.png")


if __name__ == "__main__":
    main()
