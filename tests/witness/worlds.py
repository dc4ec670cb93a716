"""Pools in which job 7.0 is idle, as arguments for the `pool` fixture. Every secret in them has `zebrafish` in it."""

from tests.witness.test_idle_chain import ANALYSIS, in_a_group, slot

REFUSED = ANALYSIS.replace(
    "{0} slots match", "1 slots reject your job because of their own requirements\n      0 slots match"
)
AT_A_LIMIT = ANALYSIS.replace("007.000:", "Reason for last match failure: concurrency limit db reached\n\n007.000:")


def unmet(condition, **answers):
    return {"matching": 0, "analysis": ANALYSIS.replace("TARGET.HasFoo", condition), **answers}


WORLDS = {
    "its turn": {},
    "too large": unmet("TARGET.Memory >= RequestMemory", ad={"RequestMemory": 900}, totals="TotalSlotMemory = 800"),
    "appended": unmet(
        'TARGET.Key == "zebrafish"',
        appended='APPEND_REQUIREMENTS = Key == "zebrafish"\nAPPEND_REQ_VM = Key == "other zebrafish"',
    ),
    "short name": unmet('Machine == "ep1"', machines="ep1.site.test|8|900"),
    "unadvertised": unmet("TARGET.HasFoo", lacking="ep1.site.test", startd="true\nNot defined"),
    "secret knob": unmet("TARGET.Door == 7", lacking="ep1.site.test", startd="zebrafish\nNot defined"),
    "refused": {"analysis": REFUSED, "refusing": "ep3.site.test|Drained|true||true"},
    "limit": {"analysis": AT_A_LIMIT, "ad": {"ConcurrencyLimits": "db"}, "holders": "bob@site.test|db,zebrafish"},
    "quota": in_a_group(2),
    "schedd full": {"schedd": "3|3|3|false|5"},
    "parallel": {
        "ad": {"JobUniverse": 11, "Scheduler": "DedicatedScheduler@ap1", "MinHosts": 2},
        "slots": slot(free_for=900),
        "dedicated": "1",
    },
    "hidden": {
        "slots": slot(),
        "constraints": 'NEGOTIATOR_SLOT_CONSTRAINT = Machine != "ep1"\nAUDIT_CONSTRAINT = Key == "zebrafish"',
    },
    "passed over": {
        "slots": slot(free_for=900),
        "constraints": 'NEGOTIATOR_JOB_CONSTRAINT = !member(Owner, {"bob", "zebrafish"})',
    },
}
