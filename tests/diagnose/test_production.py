"""The verdicts on logs of real daemons that met production faults."""

import re
from pathlib import Path

import pytest

from tests.support.logs import diagnosed

CASES = Path(__file__).parent / "production"
# Case: the verdict's kind, words of its sentence, and words of its advice.
VERDICTS = {
    "apptainer-runtime-fails": ("container-failed", "Apptainer runtime failed to start", "runtime on ep1"),
    "apptainer-test-fails": ("container-failed", "env.sif: image format not recognized", "Build the image again"),
    "ccb-activation-fails": ("startd-unresponsive", "no longer registered with its CCB broker", "startd on ep1"),
    "cgroup-oom": ("memory-limit", "limit of 128 megabytes", "`condor_qedit 4450.0 RequestMemory 256`"),
    "checkpoint-at-claim-end": ("evicted", "saved a checkpoint", "No work was lost"),
    "checkpoint-file-missing": ("file-transfer-failed", "state.ckpt: No such file", "transfer_checkpoint_files"),
    "common-files-missing": ("file-transfer-failed", "Input transfer failed for job 4317.0 on slot1_1", "ref.db"),
    "disk-exceeded-policy": ("held", "disk usage exceeded allocated disk", "Raise `request_disk`"),
    "docker-exit-1-execute-side": ("job-failed", "exited with status 1", "ended by itself"),
    "docker-oom": ("memory-limit", "memory limit of 128 Mb", "Raise `request_memory`"),
    "dollar-expansion-fails": ("held", "CUDACapability", "give a default"),
    "drain-fast": ("evicted", "to drain the machine: the command came from 10.88.0.11", "condor_drain"),
    "evicted-output-missing": ("file-transfer-failed", "r.dat: No such file", "ON_EXIT_OR_EVICT"),
    "execute-dir-unwritable": ("exec-failed", "dir_775: Not a directory", "Fix EXECUTE on ep1"),
    "execute-duration-exceeded": ("held", "allowed execute duration of 00:03", "Raise `allowed_execute_duration`"),
    "input-named-oom": ("file-transfer-failed", "oom.cfg: No such file", "out of `transfer_input_files`"),
    "input-transfer-stalls": ("file-transfer-failed", "stalled for 20 seconds", "STARTER_FILE_XFER_STALL_TIMEOUT"),
    "iwd-gone": ("held", "initial working directory /home/mira/run/a", "initialdir"),
    "lvm-create-fails": ("disk-full", 'Volume group "scratch" has insufficient free space', "Free space"),
    "max-retries": ("job-failed", "exited with status 7", "ended by itself"),
    "oauth-credential-missing": ("credential-failed", "mira/scitokens.use", "use_oauth_services"),
    "on-exit-hold": ("held", "exited with status 7 on slot1_1@ep1 after 3s, and so went on hold", "ended by itself"),
    "osdf-input-404": ("file-transfer-failed", "Input .* osdf:///lab/data/run7.h5: .* 404", "Correct the URL"),
    "osdf-output-403": ("file-transfer-failed", "Output .* osdf:///lab/out/r.h5: .* 403", "Renew the job's token"),
    "output-disk-full-on-ap": ("disk-full", "on the access point ap1: /home/mira/run/small/big.dat", "access point"),
    "output-too-large": ("file-transfer-failed", r"big.dat: .*max=1 MB", "Raise `max_transfer_output_mb`"),
    "owner-has-no-account": ("account-failed", 'Uid for "mira" not found in passwd', "account on ep1"),
    "precmd-fails": ("exec-failed", "pre script .* exited with status 3", "+PreCmd"),
    "primary-group-denied": ("account-failed", "primary group staff", "primary_unix_group"),
    "queue-update-fails": ("queue-update-failed", "will be run again", "SHADOW_MAX_JOB_CLEANUP_RETRIES"),
    "retry-request-memory": ("memory-limit", "queued again with more", "has already raised"),
    "runtime-hold-names-memory": ("held", "SYSTEM_PERIODIC_HOLD expression", "SYSTEM_PERIODIC_HOLD"),
    "schedd-shutdown": ("disconnected", "The schedd shut down and left job 4275.0 running", "Start the schedd"),
    "scheduler-exe-missing": ("held", "fit.sh' is missing or not executable", "chmod +x"),
    "scratch-dir-vanishes": ("file-transfer-failed", "sandbox .* disappeared", "under EXECUTE"),
    "shadow-hook-holds": ("hook-failed", "access point's hook .* project has no allocation", "SHADOW_PREPARE_JOB"),
    "shadow-hook-requeues": ("hook-failed", "token service is busy", "SHADOW_PREPARE_JOB"),
    "start-false-at-activation": ("activation-refused", "not met: .*TARGET.NumShadowStarts < 1", "START on ep1"),
    "startd-dead-at-activation": ("startd-unresponsive", "closed before any answer", "Start the startd on ep1"),
    "starter-hook-holds": ("hook-failed", "machine's hook .* cvmfs is not mounted", "PREPARE_JOB hook on ep1"),
    "url-query-secret": ("file-transfer-failed", r"api_key=\.\.\. failed \(HTTP status 403", "refused the job"),
    "vacate-job": ("evicted", "at the access point's request", "condor_vacate_job"),
    "wrapper-missing": ("exec-failed", "USER_JOB_WRAPPER file /opt/site/wrapper", "USER_JOB_WRAPPER names on ep1"),
}
HEALTHY = ["common-files-ok", "dataflow-skipped", "schedd-restart", "self-checkpoint-then-ok"]


def files_of(case):
    _, *parts = re.split(r"(?m)^==> (.*) <==\n", (CASES / f"{case}.txt").read_text())
    return dict(zip(parts[::2], parts[1::2], strict=True))


def job_of(files):
    return re.search(r"(?:[Jj]ob|ID is) (\d{4}\.0)\b", "".join(files.values()))[1]


@pytest.mark.parametrize("case", VERDICTS)
def test_the_verdict_names_the_cause_and_the_advice_fits_it(tmp_path, case):
    kind, sentence, advice = VERDICTS[case]
    files = files_of(case)
    snapshot = diagnosed(tmp_path, files, job_of(files))
    verdict, (job,) = snapshot.findings[0], snapshot.jobs
    assert verdict.kind == kind and re.search(sentence, verdict.summary), verdict.summary
    assert advice in verdict.advice
    assert (f"`condor_release {job.id}`" in verdict.advice) == (job.state == "held")
    assert "transfer_output_files" not in verdict.advice
    assert [finding.kind for finding in snapshot.findings[1:] if finding.severity != "info"] == []


@pytest.mark.parametrize("case", HEALTHY)
def test_a_healthy_run_raises_no_alarm_in_the_pools_view(tmp_path, case):
    found = diagnosed(tmp_path, files_of(case)).findings
    assert [finding.summary for finding in found if finding.severity != "info"] == []


def test_a_schedd_that_shuts_down_neither_loses_a_shadow_nor_falls_behind(tmp_path):
    assert [finding.kind for finding in diagnosed(tmp_path, files_of("schedd-shutdown")).findings] == ["disconnected"]


def test_a_refused_claim_names_the_condition_that_was_not_met(tmp_path):
    summaries = [finding.summary for finding in diagnosed(tmp_path, files_of("gpu-request-unmet")).findings]
    assert any(summary.endswith("(not met: MY.DynamicSlot isnt true).") for summary in summaries)


def test_a_rerun_by_max_retries_is_no_eviction(tmp_path):
    found = diagnosed(tmp_path, files_of("max-retries"), "4394.0").findings
    assert [finding.kind for finding in found] == ["job-failed", "requeued"]
