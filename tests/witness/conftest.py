"""An access point whose tools are stand-ins that print given ads. tests/pool has the real ones."""

import getpass
import os
import time
from contextlib import contextmanager
from dataclasses import replace

import pytest

from condortop.core.host import Host
from condortop.core.session import Session
from condortop.core.sources.opening import Ssh
from condortop.core.sources.source import local_source
from condortop.core.views.choice import scope_of
from condortop.remote.probe.site import Machine
from tests.support.logs import write
from tests.support.runs import Logs

_TOOL = """#!/bin/sh
answer={folder}/answers/${{0##*/}}
for word; do case $word in -epochs|-startd|-better-analyze|-direct|-factory|START*) answer=$answer$word;; esac; done
echo "${{answer##*/}} $*" >> {folder}/calls
[ ! -f $answer.sh ] || . $answer.sh
[ ! -f $answer ] || cat $answer
"""


class _WithHiddenDaemons(Machine):
    def survey(self):
        return super().survey() | {"sees_daemons": False}


class AccessPoint:
    def __init__(self, folder):
        self.folder, self.began = folder, int(time.time()) - 1000
        self.logs, self.machine = Logs(self.began), Machine
        self.logs.say("ap1/SchedLog", 900, "Number of Active Workers 0")
        for tool in "condor_q", "condor_history", "condor_status", "condor_fetchlog":
            write(folder, {f"bin/{tool}": _TOOL.format(folder=folder), "calls": ""})
            (folder / "bin" / tool).chmod(0o755)

    @contextmanager
    def in_use(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PATH", f"{self.folder}/bin:{os.environ['PATH']}")
            patch.setattr("condortop.core.sources.discovery.MOST_FROM_LOGS", 0)  # the ads name hosts that do not exist
            yield self

    def ad(self, job, status, **more):
        """Of a job that ran once on slot1@ep1, from second 10 to second 20. None takes an attribute out."""
        cluster, proc = job.split(".")
        values = {
            "ClusterId": int(cluster),
            "ProcId": int(proc),
            "GlobalJobId": f"ap1.site.test#{job}#{self.began}",
            "Owner": "ada",
            "OsUser": getpass.getuser(),
            "QDate": self.began,
            "Iwd": str(self.folder),
            "Err": f"err.{job}",
            "JobStatus": status,
            "EnteredCurrentStatus": self.began + 20,
            "NumShadowStarts": 1,
            "LastRemoteHost": "slot1@ep1.site.test",
            "JobCurrentStartDate": self.began + 10,
            "JobCurrentStartExecutingDate": self.began + 11,
            **more,
        }
        lines = [
            f'{name} = "{v}"' if isinstance(v, str) else f"{name} = {v}" for name, v in values.items() if v is not None
        ]
        return "\n".join(lines) + "\n\n"

    def idle_ad(self, job, **more):
        never_ran = dict.fromkeys(("LastRemoteHost", "JobCurrentStartDate", "JobCurrentStartExecutingDate"))
        return self.ad(job, 1, NumShadowStarts=0, **never_ran, **more)

    def error_file(self, job, text, second=20):
        write(self.folder, {f"err.{job}": text})
        os.utime(self.folder / f"err.{job}", (self.began + second,) * 2)

    def answer(self, command, text):
        """`command` is a tool with the option that chooses what it prints, such as `condor_history-epochs`."""
        write(self.folder, {f"answers/{command}": text})

    def hide_daemons(self):
        """Or the answer would depend on whether HTCondor runs where the test does."""
        self.machine = _WithHiddenDaemons

    def behave(self, command, script):
        write(self.folder, {f"answers/{command}.sh": script + "\n"})

    def calls(self, command=""):
        lines = (self.folder / "calls").read_text().splitlines()
        return [line for line in lines if command in ("", line.split()[0])]

    def session(self, *others, follow=False, **settings):
        write(self.folder, self.logs.files)
        source = local_source(Host("ap1", live=True), self.machine(str(self.folder / "ap1")))
        session = Session([source, *others], Ssh(), follow)
        vars(session).update(settings)
        return session

    def read(self, job=None, *others, user=None, prepare=None, until=None, **settings):
        session = self.session(*others, **settings)
        try:
            return session.read(replace(scope_of(job=job, user=user), until=until), prepare=prepare)
        finally:
            session.close()


@pytest.fixture
def ap(tmp_path):
    with AccessPoint(tmp_path).in_use() as access_point:
        yield access_point
