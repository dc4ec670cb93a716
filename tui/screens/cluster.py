"""A cluster: the screen of many jobs, with a map of its procs."""

from __future__ import annotations

from condortop.core.correlate.job import Job
from condortop.core.views.cluster import ClusterSnapshot
from condortop.core.views.many import ManyJobsSnapshot
from condortop.tui.screens.many import ManyScreen
from condortop.tui.watch import Watch
from condortop.tui.widgets.proc_map import ProcMap


class ClusterScreen(ManyScreen):
    def __init__(self, watch: Watch) -> None:
        super().__init__(watch)
        self.overview = self.proc_map = ProcMap()

    def adopt_overview(self, snapshot: ManyJobsSnapshot) -> None:
        assert isinstance(snapshot, ClusterSnapshot)
        self.proc_map.show(snapshot.procs, snapshot.jobs, snapshot.tally)

    def lay_out(self, room: int) -> None:
        self.proc_map.fit_to(self.app.size.width)
        super().lay_out(room)

    def selected_job(self) -> Job | None:
        return self.proc_map.selected if self.active is self.proc_map else super().selected_job()
