import random

from rich.cells import cell_len

from condortop.tui.text import Piece, fit, plain, wrap

PIECES = ["word", " ", "  ", "漢字", "é", "\t", "\n", "\x1b[2J", "/a/long/path/without/spaces"]


def texts():
    chance = random.Random(5)
    return [("".join(chance.choices(PIECES, k=chance.randrange(30))), chance.randrange(4, 40)) for _ in range(300)]


def test_wrapping_loses_nothing_and_never_overflows():
    for text, width in texts():
        rows = wrap(text, width, hang=1)
        assert all(cell_len(row) <= width and row.isprintable() for row in rows)
        assert "".join("".join(rows).split()) == "".join(text.replace("\x1b", r"\x1b").split())


def test_fitting_gives_the_exact_width():
    for text, width in texts():
        row = plain(fit([Piece(text[:7]), Piece(text[7:])], width))
        assert cell_len(row) == width and row.isprintable()


def test_an_ellipsis_marks_a_cut_and_only_a_cut():
    assert plain(fit([Piece("abcd"), Piece("e")], 4)) == "abc…"
    assert plain(fit([Piece("abcd"), Piece("  ")], 4)) == "abcd"
    assert wrap("aaa bbb ccc", 4, most=2) == ["aaa", "bbb…"]
