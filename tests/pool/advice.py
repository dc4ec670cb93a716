"""An admin who reads condortop's advice and pastes its commands."""

import re
import shlex
import time

from tests.pool.util import until
from tests.support.command import answer

SETTINGS = "/etc/condor/config.d/70-advice"
SLEEP = "executable = /bin/sleep\narguments = 600\nrequest_memory = 64\nrequest_disk = 1024\nlog = $(Cluster).log\n"


def on_machine(host):
    return f'requirements = Machine == "{host}.pool.example"\n'


def commands(finding, tool=""):
    """Those in its advice that begin with `tool`, each with the host that the advice names after it, or ""."""
    found = re.findall(
        r"`((?:condor\w*|htcondor|kill|for name in) [^`]*|condor_reconfig)`(?: on (ap\d|ep\d))?", finding["advice"]
    )
    chosen = [(command, host) for command, host in found if command.startswith(tool)]
    assert chosen, f"no {tool or 'command'} in: {finding['advice']}"
    return chosen


class Admin:
    def __init__(self, pool):
        self.pool = pool
        self._submitted = []
        self._configured = set()

    def as_owner(self, host, script):
        return self.pool.on(host, f"su - astro -c {shlex.quote(script)}")

    def submit(self, text, count=1, host="ap1"):
        """Returns the cluster."""
        text = shlex.quote(f"{SLEEP}{text}\nqueue {count}\n")
        cluster = self.as_owner(host, f"echo {text} > $$.sub; condor_submit -terse $$.sub").partition(".")[0]
        self.remove_later(cluster, host)
        return cluster

    def remove_later(self, cluster, host="ap1"):
        self._submitted.append((host, cluster))

    def queue(self, jobs, attribute="JobStatus", host="ap1"):
        return self.pool.on(host, f"condor_q -allusers {jobs} -af {attribute}").split()

    def wait_for_queue(self, jobs, expected, attribute="JobStatus", host="ap1"):
        until(lambda: self.queue(jobs, attribute, host) == expected, f"{attribute} of {jobs} to be {expected}", 90)

    def wait_until_running(self, cluster, count=1):
        """By the event log, as the queue learns late that a job has begun."""
        self.as_owner(
            "ap1", f"timeout 90 sh -c 'until [ $(grep -c ^001 {cluster}.log) -ge {count} ]; do sleep 1; done'"
        )

    def slots(self, host, attribute):
        return set(self.pool.on("cm", f"condor_status {host}.pool.example -af {attribute}").split())

    def wait_for_slots(self, host, attribute, *expected):
        until(lambda: self.slots(host, attribute) == set(expected), f"{attribute} on {host} to be {expected}", 90)

    def configure(self, host, text):
        self._configured.add(host)
        self.pool.on(host, f"echo {shlex.quote(text)} > {SETTINGS}")

    def findings(self, kind, *args, status=0):
        document = answer("-F", self.pool.ssh_config, *args, prefix=self.pool.console, status=status)
        return [finding for finding in document["findings"] if re.fullmatch(kind, finding["kind"])]

    def finding(self, kind, *args, saying="", status=0):
        def found():
            time.sleep(1)  # each look logs in to the hosts
            return [each for each in self.findings(kind, *args, status=status) if saying in each["summary"]]

        return until(found, f"a finding of the kind {kind}", 120)[0]

    def paste(self, finding, tool="", host="cm"):
        """As root, on `host` unless the advice says where."""
        return "".join(self.pool.on(named or host, command) for command, named in commands(finding, tool))

    def paste_as_owner(self, finding, tool=""):
        return "".join(self.as_owner(named or "ap1", command) for command, named in commands(finding, tool))

    def tidy(self):
        for host, cluster in self._submitted:
            self.as_owner(host, f"condor_rm {cluster}; true")
        for host in self._configured:
            self.pool.on(host, f"rm -f {SETTINGS}; timeout 30 sh -c 'until condor_reconfig; do sleep 1; done'")
