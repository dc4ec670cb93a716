from tests.diagnose.helpers import log
from tests.support.logs import read


def test_the_jobs_of_a_refused_pass_are_not_counted(tmp_path):
    sched = """0 Trying to Materializing new job 7.0 step=0 row=0
        9 Trying to Materializing new job 7.1 step=1 row=0
        9 Trying to Materializing new job 7.2 step=2 row=0
        9 CommitTransaction() failed for cluster 7 rval=-1 (The project has ended)"""
    snapshot = read(tmp_path, {"ap1/SchedLog": log(sched)}, "7")
    assert [job.id for job in snapshot.jobs] == ["7.0"] and snapshot.findings[0].kind == "factory-paused"
