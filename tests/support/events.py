"""A job's own event log."""

import time

from tests.support.runs import NOON, sinful


def event(number, job, second, text):
    cluster, proc = map(int, job.split("."))
    stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(NOON + second))
    return f"{number:03} ({cluster:03}.{proc:03}.000) {stamp} {text}\n...\n"


def submitted(job, at=0, node=""):
    return event(0, job, at, f"Job submitted from host: {sinful('ap1')}" + (f"\n    DAG Node: {node}" if node else ""))


def executing(job, at, slot="slot1", ep="ep1"):
    return event(1, job, at, f"Job executing on host: {sinful(ep)}\n\tSlotName: {slot}@{ep}.site.test")


def usage(memory=10, disk=10):
    return (
        "\n\tPartitionable Resources :     Usage   Request Allocated"
        f"\n\t   Disk (KB)            : {disk:9}   1048576   1048576"
        f"\n\t   Memory (MB)          : {memory:9}      1024      1024"
    )


def evicted(job, at, **used):
    return event(4, job, at, "Job was evicted.\n\t(0) CPU times" + usage(**used))


def held(job, at, reason, code, subcode=0):
    return event(12, job, at, f"Job was held.\n\t{reason}\n\tCode {code} Subcode {subcode}")


def ran(job, code=1, at=0, node="", ep="ep1", **used):
    ended = f"Job terminated.\n\t(1) Normal termination (return value {code})" + usage(**used)
    return submitted(job, at, node) + executing(job, at + 5, ep=ep) + event(5, job, at + 605, ended)
