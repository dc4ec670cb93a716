"""What goes wrong with a source, in words for the admin."""

NONSENSE = "its probe answered nonsense; check that `python3` there is a real Python 3.6 or later"


class SourceError(Exception):
    """One sentence: what failed and what to try. It does not repeat the source's name."""

    def __init__(self, message: str, advice: str = "", *, retry: bool = False) -> None:
        super().__init__(f"{message}; {advice}" if advice else message)
        self.without_advice = message
        self.retry = retry
        """Whether trying again unasked can help. Never so for a refused login or key."""


class HostKeyUnknown(SourceError):
    """A host that only a log or the collector named, and whose key the user has not seen."""


def printable(text: str) -> str:
    """Another program's words without the control characters that would drive our terminal."""
    return "".join(c for c in text if c.isprintable() or c == "\n").strip()


def last_line(text: str) -> str:
    return printable(text).rpartition("\n")[2][:200].rstrip(".")
