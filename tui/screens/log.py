"""One daemon's whole log."""

from __future__ import annotations

from collections.abc import Iterable

from textual.widget import Widget

from condortop.core.scope import LogScope
from condortop.core.snapshot import Snapshot
from condortop.tui.cursor import NO_STORY
from condortop.tui.keys import key
from condortop.tui.screens.story import StoryScreen
from condortop.tui.text import Piece
from condortop.tui.watch import Watch


class LogScreen(StoryScreen):
    BINDING_GROUP_TITLE = "Log"
    BINDINGS = [key("enter", "open", "Show the whole line")]

    def __init__(self, watch: Watch) -> None:
        super().__init__(watch, ("",))
        self.look.slots = True

    def body(self) -> Iterable[Widget]:
        return self.story_body()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        needless = action in ("layout", "unrelated", "pane", "turn", "zoom", "bundle")
        return not needless and super().check_action(action, parameters)

    def adopt(self, snapshot: Snapshot) -> None:
        self.adopt_story(snapshot.stories[0] if snapshot.stories else NO_STORY, going_on=True)

    def title_pieces(self) -> list[Piece]:
        scope = self.source.scope
        assert isinstance(scope, LogScope)
        return [Piece(f"log of {scope.host}", "bold"), Piece(scope.path)]
