"""The view of the pool: its problems, its hosts and slots, and its recent jobs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from condortop.core.correlate.dags import dags_of
from condortop.core.correlate.job import Job, JobState
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import listed
from condortop.core.diagnose.finding import Finding
from condortop.core.evidence.span import Role, first_of
from condortop.core.export import document, report
from condortop.core.fetch.queries.intake import Intake
from condortop.core.fetch.queries.queue_status import COUNTED, QueueStatus, queue_counts
from condortop.core.fetch.queries.recent_history import EndedDags, RecentHistory, SuccessCodes
from condortop.core.fetch.queries.saved_witnesses import restore_dossiers
from condortop.core.fetch.queries.user_counts import ask_for_counts
from condortop.core.host import OK, Facts, SavedState
from condortop.core.queries.idle import SHARES, Share
from condortop.core.queries.reply import whatever_came
from condortop.core.queries.users import Queued
from condortop.core.scope import DagScope, PoolScope, Scope
from condortop.core.snapshot import Snapshot
from condortop.core.summary.changes import changes_in
from condortop.core.summary.failing import Place, failing_places
from condortop.core.summary.urgency import most_urgent_first
from condortop.core.summary.user_figures import EACH_ID, user_json, users_section
from condortop.core.summary.users import UserRow, user_rows
from condortop.core.views import missing_lines
from condortop.core.views.missing_evidence import notes_on_processes
from condortop.core.views.recent import RecentView
from condortop.core.views.rows import host_rows, slot_rows
from condortop.core.views.trail import unlinked_grid_jobs
from condortop.core.views.view import shows
from condortop.core.wording import plural
from condortop.parsers.address import user_in
from condortop.parsers.paste.logs import UNKNOWN_LOG
from condortop.parsers.record import AD, DAG_FILE, DAGMAN, EVENT, NOTES
from condortop.parsers.user_input.selectors import job_selector

_NO_DAEMONS = (UNKNOWN_LOG, NOTES, EVENT, AD, DAG_FILE)


@dataclass(frozen=True)
class PoolSnapshot(Snapshot):
    users: Sequence[UserRow] = ()
    users_are_from_logs: bool = False
    """Whether their jobs are counted without a queue's word."""
    counts_each_id: bool = False
    """Whether the counts are the queues', and a job in view is queued under several ids."""
    failing: frozenset[Place] = frozenset()
    is_filtered: bool = False
    hidden_findings: Sequence[Finding] = ()
    """Those that the filter leaves out."""
    stray_error_files: Sequence[str] = ()
    """Those in a submit folder that are of no job in its logs. Sought only if there is no finding."""

    def text(self) -> Iterator[str]:
        yield self._headline()
        yield from report.findings_section(self.findings, self)
        yield from report.hosts_section(self)
        yield from users_section(self.users, self.counts_are_stale)
        yield from report.changes_section(self)
        if slots := [row for row in self.slots if row.state != "Delete"]:
            yield "\nSlots (runs: . succeeded, x failed, > running, ? other)"
            yield from report.slots_table(slots, self)
        yield from report.processes_section([process for process in self.processes if process.mark], self.now)
        yield from report.jobs_section(self)

    def _headline(self) -> str:
        reached = sum(host.status == OK for host in self.sources)
        read = plural(len(self.sources), "source")
        sentences = [f"Read {read}." if reached == len(self.sources) else f"Read {reached} of {read}."]
        if any(self.counts.values()):
            counts = ", ".join(f"{count:,} {state}" for state, count in self.counts.items())
            sentences.append(f"Jobs (stale): {counts}." if self.counts_are_stale else f"Jobs: {counts}.")
            sentences += [EACH_ID] if self.counts_each_id else []
        if not self.findings:
            sentences += self.without_findings()
        return " ".join(sentences)

    def without_findings(self) -> Iterator[str]:
        logs = [log for host in self.sources for log in host.logs if log.size]
        unknown = list(dict.fromkeys(log.name for log in logs if log.kind == UNKNOWN_LOG))
        has_a_daemon = any(host.live for host in self.sources) or any(log.kind not in _NO_DAEMONS for log in logs)
        only_nodes = any(host.executes for host in self.sources) and not any(host.submits for host in self.sources)
        has_gaps = unknown or self.stray_error_files or self.unchecked or any(host.error for host in self.sources)
        has_idle_jobs = bool(self.counts.get("idle"))
        if not (self.jobs or has_a_daemon or self.is_filtered):
            yield "No job and no daemon's log was understood, so nothing was checked."
        elif has_gaps or only_nodes or has_idle_jobs:
            yield "No problem was found in what was checked."
        else:
            yield "No problem was found."
        if has_idle_jobs:
            yield "Idle jobs were not analysed. Open a job, or its user, to see why it waits."
        if only_nodes:
            yield "No access point was read. Only its logs show claims that never reach a node, as behind a firewall."
        if unknown:
            yield f"Not understood: {listed(unknown, 5)}."
        if self.stray_error_files:
            yield f"Error files that could not be tied to a job: {listed(self.stray_error_files, 5)}."

    def json_fields(self) -> document.Json:
        return {
            "slots": [document.slot(row) for row in self.slots],
            "counts": {state: self.counts.get(state) for state in COUNTED},
            "counts_stale": self.counts_are_stale,
            "counts_each_id": self.counts_each_id,
            "users": [user_json(user) for user in self.users],
            "changes": [document.change(change, self) for change in self.changes],
        }


def _is_queued_twice(job: Job) -> bool:
    return job.state in COUNTED and sum(not hop.batch_system for hop in job.hops) > 1


def _is_of_no_dag(job: Job) -> bool:
    submitted = first_of(job.marks(Role.EVENTS), "submitted")
    is_dagman = any(span.origin.kind == DAGMAN or span.origin.name.endswith(".dagman.log") for span in job.spans)
    return bool(submitted and not job.node and not is_dagman)


@shows(PoolScope)
class PoolView(RecentView):
    logs = RecentView.logs | {"CollectorLog", "SharedPortLog", "Log"}
    _may_be_a_dag = True

    def prepare(self) -> None:
        super().prepare()
        self._queues: dict[str, QueueStatus] = {}
        """By schedd."""
        self._intake = Intake(self.model, self.take_reply)
        self._histories: list[RecentHistory] = []
        self._restored = False
        self._saved_counts: dict[str, int] = {}
        self._saved_states: dict[str, JobState] = {}

    def advance(self) -> bool:
        has_read = super().advance()
        if has_read and self.session.settled and not self._restored:
            self._restore()
        if self.asks:
            self._poll_queues(has_read and self.session.settled)
        return has_read and (self.follow or not self.runner.pending)

    def _restore(self) -> None:
        """Take up the error lines, analyses and word of the queues that a bundle has kept."""
        self._restored = True
        queues = [host.facts["queues"] for host in self.hosts.values() if "queues" in host.facts]
        if self.asks and len(queues) == 1 and all(host.facts.get("was_live") for host in self.hosts.values()):
            self._saved_counts = queues[0]["counts"]
            self._saved_states = {each["job"]: each["state"] for each in queues[0]["states"]}
        saved = [host for host in self.hosts.values() if host.facts.get("error_files") or host.facts.get("analyses")]
        if saved:
            self.model.refresh()
            for host in saved:
                restore_dossiers(self._intake, host)

    def _poll_queues(self, has_read: bool) -> None:
        for feed in self.feeds.values():
            host = feed.client.host
            if host.live and host.status == OK and host.name not in self._queues and host.submits:
                for schedd in sorted(set(host.schedd_labels) - self._queues.keys()):
                    self._queues[schedd] = QueueStatus(self.runner, self._intake, schedd)
                    self._histories += (kind(self.runner, self._intake, schedd) for kind in (SuccessCodes, EndedDags))
        for queue in self._queues.values():
            queue.ask_for_totals()
        # Which jobs to ask about is known only once the logs have been read.
        askers: list[QueueStatus | RecentHistory] = [*self._queues.values(), *self._histories]
        due = [asker for asker in askers if asker.wants_jobs]
        if due and (has_read or self.ready):
            self.refresh()
            jobs = self.jobs()
            for asker in due:
                asker.ask_about(jobs)

    def _as_queued(self, job: Job) -> Job:
        queue = self._queues.get(job.schedd)
        if queue:
            return queue.corrected(job)
        return replace(job, state=self._saved_states[job.label]) if job.label in self._saved_states else job

    def replies_to_save(self, snapshot: Snapshot) -> Facts:
        saved = super().replies_to_save(snapshot)
        if isinstance(snapshot, PoolSnapshot) and (self._queues or self._saved_counts):
            logged = {job.label: job.state for job in self.jobs()}
            corrected = [job for job in snapshot.jobs if job.state != logged.get(job.label)]
            states = [SavedState(job=job.label, state=job.state) for job in corrected]
            saved["queues"] = {"counts": snapshot.counts, "states": states}
        return saved

    def instead(self) -> Scope | None:
        """The files of one DAG, with no daemon's log and no other job beside them, are shown as that DAG."""
        if not self._may_be_a_dag or not self.session.settled:
            return None
        kinds = {log.origin.kind for host in self.hosts.values() for log in host.logs.values()}
        self._may_be_a_dag = DAGMAN in kinds and kinds <= {DAGMAN, DAG_FILE, EVENT}
        if not self._may_be_a_dag or not all(feed.current for feed in self.feeds.values()):
            return None
        self._may_be_a_dag = False
        self.refresh()
        outermost = [dag for dag in dags_of(self.model) if not dag.parent]
        if len({dag.run.origin for dag in outermost}) != 1 or any(map(_is_of_no_dag, self.jobs())):
            return None
        return DagScope(job_selector(outermost[-1].id) if outermost[-1].id else None)

    def snapshot(self) -> Snapshot:
        now = self.now()
        logged = self.jobs()
        jobs = [self._as_queued(job) for job in logged]
        hosts = host_rows(self, jobs, now)
        processes = self.processes([name for name in self.hosts if name in self.feeds])
        slots = slot_rows(self, jobs, processes, self.census)
        case = Case(
            self.model,
            self.scope,
            jobs,
            now,
            slots=slots,
            processes=processes,
            hosts=hosts,
            census=self.census,
        )
        window = missing_lines.window(self, missing_lines.recent(self))
        if self.forgotten:
            window += f"; only the last {self.most_jobs:,} jobs are kept"
        findings = most_urgent_first(self.diagnose(case), case)
        queued, shares = self._ask_about_users()
        fields = self.common_fields()
        fields["notes"] += unlinked_grid_jobs(jobs, self.model) if self.ready else ()
        fields["notes"] += notes_on_processes(self.hosts.values())
        snapshot = PoolSnapshot(
            **fields,
            now=now,
            window=window,
            hosts=hosts,
            jobs=jobs,
            findings=findings,
            users=user_rows(jobs, self.census.ads if self.census else None, queued, shares),
            users_are_from_logs=queued is None,
            counts_each_id=bool(self._queues or self._saved_counts) and any(map(_is_queued_twice, jobs)),
            failing=failing_places(slots, findings),
            slots=slots,
            processes=processes,
            # No log records a submission or a removal, so the counts of an earlier time cannot be known.
            counts={} if self.scope.until else self._saved_counts or queue_counts(logged, self._queues, self.ready),
            changes=changes_in(self.model, self.period()),
            is_filtered=bool(self.terms),
        )
        if not snapshot.findings:
            folders = [host.job_files for host in self.hosts.values() if host.job_files]
            snapshot = replace(snapshot, stray_error_files=[name for files in folders for name in files.of_no_job()])
        return self._filtered(snapshot) if self.terms else snapshot

    def _ask_about_users(self) -> tuple[list[Queued] | None, list[Share]]:
        """After the rules have asked, so that a failure is listed if one of them needs the priorities too."""
        if not (self.asks and self.session.settled):
            return None, []
        saved = [host for host in self.hosts.values() if host.facts.get("was_live") and host.submits]
        schedds = [*self._queues, *(schedd for host in saved for schedd in host.schedd_labels)]
        queued = ask_for_counts(self.reply, schedds, self.model.names.schedd_called)
        return queued, whatever_came(self.reply(SHARES.of(listed=False)), [])

    def _filtered(self, whole: PoolSnapshot) -> PoolSnapshot:
        from condortop.core.summary.filtering import Filter

        chosen = Filter(self.terms, whole.findings, whole.now)
        jobs, slots, hosts, findings = chosen.pool(whole.jobs, whole.slots, whole.hosts)
        labels, names = {job.label for job in jobs}, {host.name for host in hosts}
        owners, kept = {user_in(job.owner) for job in jobs}, set(findings)
        return replace(
            whole,
            jobs=jobs,
            slots=slots,
            hosts=hosts,
            findings=findings,
            hidden_findings=[finding for finding in whole.findings if finding not in kept],
            users=[user for user in whole.users if user.name in owners],
            processes=[p for p in whole.processes if p.job in labels or (not p.job and p.host in names)],
            changes=[change for change in whole.changes if not names.isdisjoint(change.hosts)],
            hidden_hosts=[row for row in whole.hosts if row.name not in names],
        )
