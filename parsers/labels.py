"""A job's label, such as `ap1#12.0`. Where the schedd is not known, the label is the id alone."""

from __future__ import annotations

JOB_ID = r"\d{1,12}\.\d{1,9}"


def job_label(schedd: str, job_id: str) -> str:
    return f"{schedd}#{job_id}" if schedd else job_id


def split_label(label: str) -> tuple[str, str]:
    """The schedd and the job's id."""
    schedd, _, job_id = label.rpartition("#")
    return schedd, job_id


def id_in(label: str) -> str:
    return split_label(label)[1]


def cluster_in(job_id: str) -> str:
    """`12` in `12.0`."""
    return job_id.partition(".")[0]


def cluster_label(label: str) -> str:
    """`ap1#12` for `ap1#12.0`."""
    return label.rpartition(".")[0]
