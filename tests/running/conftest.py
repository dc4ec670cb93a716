"""Job 7.0 on slot1@ep1, judged at moments that a test chooses. Times are seconds since the job began."""

from dataclasses import dataclass, field
from itertools import pairwise

import pytest

from condortop.core.correlate.processes import ProcessList
from condortop.core.diagnose.case import JobsCase
from condortop.core.diagnose.findings import diagnose
from condortop.core.queries.reply import Answered
from condortop.core.queries.running import SLOT_USE, STARTD_KNOBS, SlotUse
from condortop.core.session import Session
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.views.choice import scope_of
from tests.support.logs import write
from tests.support.runs import NOON, Logs

STARTER = 700


@dataclass
class _Case(JobsCase):
    uses: list = field(default_factory=list)
    policy: dict = field(default_factory=dict)

    def reply(self, question):
        if question.query is SLOT_USE and self.uses:
            return Answered(self.uses)
        if question.query is STARTD_KNOBS and self.policy:
            return Answered([self.policy.get(knob, f"Not defined: {knob}") for knob in question.arguments[1:]])
        return super().reply(question)


class Slot:
    job = "7.0"

    def __init__(self, folder):
        self.folder, self.logs, self.listing = folder, Logs(), ProcessList("ep1")
        self.uses, self.policy, self._view = [], {}, None
        self.logs.claim(0)
        self.logs.run("7.0", 0, starter=STARTER)
        self.say("sched", 9000, "Number of Active Workers 0")  # so the access point would have told of an ending
        self.logs.say("ap1/ShadowLog", 9000, "Initializing a VANILLA shadow for job 8.0")

    def say(self, log, second, *messages):
        path, prefix = {
            "sched": ("ap1/SchedLog", ""),
            "shadow": ("ap1/ShadowLog", "(7.0) (400): "),
            "startd": ("ep1/StartLog", "slot1: "),
            "starter": ("ep1/StarterLog.slot1", f"(pid:{STARTER}) "),
        }[log]
        self.logs.say(path, second, *(prefix + message for message in messages))
        self._view = None

    def ps(self, second, cpu_seconds=0.0, states="S", starter="S"):
        """The job has a process for each letter of `states`."""
        rows = [[STARTER, 1, "condor", starter, NOON, 0.1, 1 << 20, "condor_starter -f -a slot1 ap1"]]
        for pid, state in enumerate(states, STARTER + 1):
            rows.append([pid, STARTER, "ada", state, NOON, cpu_seconds / len(states), 1 << 20, "fit"])
        self.listing.take(rows, NOON + second, 0)

    def report(self, second, **changes):
        """The slot's ad. Unless changed, it is that of a healthy job."""
        times = {"entered": NOON, "reported": NOON + second, "job_began": NOON}
        sizes = {"cpus": 1, "millicores": 990, "memory": 500, "memory_used": 100, "disk": 500 << 10, "disk_used": 10}
        names = "slot1@ep1.site.test", f"ap1.site.test#7.0#{NOON}", "Claimed", "Busy"
        self.uses = [SlotUse(*names, **times, **sizes, processes=1, max_vacate_time=600)._replace(**changes)]

    def findings(self, second, kind=None):
        view = self._view = self._view or self._read()
        now, model = NOON + second, view.model
        runs = [run for job in view.jobs for run in job.attempts]
        processes = list(self.listing.tied(runs, model.clocks, now, False))
        known = {"process_lists": {"ep1": self.listing}, "uses": self.uses, "policy": self.policy}
        found = diagnose(_Case(model, view.scope, view.jobs, now, processes=processes, **known))
        return [finding for finding in found if kind in (None, finding.kind)]

    def finding(self, second, kind=None):
        (finding,) = self.findings(second, kind)
        return finding

    def _read(self):
        write(self.folder, self.logs.files)
        session, views = Session(open_sources([str(self.folder)], Ssh()), Ssh(), follow=False), []
        try:
            session.read(scope_of(self.job), prepare=views.append)
        finally:
            session.close()
        for host in views[0].hosts.values():
            host.live = True
        return views[0]


@pytest.fixture
def slot(tmp_path):
    return Slot(tmp_path)


def changes(shown):
    """How often a finding came or went."""
    return sum(before != after for before, after in pairwise(shown))
