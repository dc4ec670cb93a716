"""The README's animated picture: `python -m screenshots.animate`. Needs tmux and rsvg-convert."""

from typing import NamedTuple

from screenshots.terminal import CONDORTOP, DEMO, FOLDER, READ, terminal, with_few_colours

SIZE = 110, 28


class Scene(NamedTuple):
    keys: list[str]
    sign: str
    """A pattern that shows that the keys have had their effect."""
    seconds: float


SCENES = [
    Scene([], READ, 2.5),
    Scene([":", "ap1#8.0"], "Go to", 1),
    Scene(["Enter"], r"(?s)preempted.*StarterLog", 3),
    Scene(["]"], r"\[!preempting", 1.5),
    Scene(["]"], r"\[job ended", 1.5),
    Scene(["v"], "Evidence", 3),
    Scene(["Escape", ":", "40", "Enter"], "PROCS", 3),
]


def main() -> None:
    frames = []
    with terminal([CONDORTOP, *DEMO], *SIZE) as screen:
        for scene in SCENES:
            screen.press(*scene.keys)
            screen.wait_for(scene.sign, 90)
            screen.wait_for(READ, 90)
            frames.append(with_few_colours(screen.picture(), 48))
    milliseconds = [round(scene.seconds * 1000) for scene in SCENES]
    frames[0].save(FOLDER / "tour.gif", save_all=True, append_images=frames[1:], duration=milliseconds, loop=0)


if __name__ == "__main__":
    main()
