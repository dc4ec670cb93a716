"""Whether a pattern treats all digits alike."""

import re

_ANY_DIGIT_OR_COUNT = re.compile(r"0-9|\{[\d,]+\}")


def tells_digits_apart(pattern: str) -> bool:
    """False only if it matches a text the same way whichever digits that text has."""
    return re.search("[0-9]", _ANY_DIGIT_OR_COUNT.sub("", pattern)) is not None
