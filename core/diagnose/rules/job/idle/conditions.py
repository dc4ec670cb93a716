"""What to do about a condition that no slot meets. condor_submit writes many that are not in `requirements`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import listed, quote
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.rules.job.idle.questions import access_point, can_be_asked, waiting_jobs
from condortop.core.diagnose.rules.job.idle.unadvertised import (
    advice_to_advertise,
    attribute_questions,
    hint_to_advertise,
)
from condortop.core.diagnose.sentence import Words
from condortop.core.queries.idle import APPENDED_REQUIREMENTS
from condortop.core.queries.machines import TOTALS
from condortop.core.queries.query import Question
from condortop.core.queries.reply import Answered, whatever_came
from condortop.parsers.address import short
from condortop.parsers.tools.analysis import Condition
from condortop.parsers.tools.requirements import squeezed

_ADDED = (
    # The condition, then the attribute and value that make condor_submit add it, then the advice.
    (
        r"FileSystemDomain == MY\.FileSystemDomain",
        ("ShouldTransferFiles", "NO"),
        "`should_transfer_files = NO`. Set that to YES, and list the inputs in `transfer_input_files`. If the machines "
        "do share the access point's file system, an administrator gives them all one FILESYSTEM_DOMAIN.",
    ),
    (
        r"\bHas(?:Container|Singularity|DockerURL|SIF|SandboxImage)\b",
        ("ContainerImage", ".+"),
        "`container_image`. Run without it, or have an administrator install Apptainer on a machine.",
    ),
    (
        r"\bHasDocker\b",
        ("DockerImage", ".+"),
        "`docker_image`. Run without it, or have an administrator set up Docker on a machine.",
    ),
    (
        r"\bHasJava\b",
        ("JobUniverse", "10"),
        "`universe = java`. Send Java with a vanilla job, or have an administrator install it on a machine.",
    ),
    (
        r"\bHasFileTransferPluginMethods\b",
        ("TransferInput", ".*://.*"),
        "a URL among the job's files. Correct the URL's scheme, or send a plugin for it with `transfer_plugins`.",
    ),
)
_ONE_MACHINE = re.compile(r'(?i)(?:TARGET\.)?Machine (?:==|=\?=|is) "(\w[\w.-]*)"')
_APPENDED_BY_UNIVERSE = {5: "APPEND_REQ_VANILLA", 13: "APPEND_REQ_VM"}


def _appended(job: Job) -> Question[dict[str, str]]:
    return APPENDED_REQUIREMENTS.of(host=access_point(job), listed=False)


def _machines(job: Job) -> Question[Any]:
    return TOTALS.of(host=access_point(job), listed=False)


def condition_questions(case: Case) -> Iterator[Question[Any]]:
    for job in waiting_jobs(case):
        if (analysis := job.analysis) and analysis.unmet and not analysis.matching and can_be_asked(job, case):
            yield _appended(job)
            for unmet in analysis.unmet[:2]:
                yield from attribute_questions(unmet, job, case)
            if any((named := _ONE_MACHINE.fullmatch(each.text)) and "." not in named[1] for each in analysis.unmet):
                yield _machines(job)


def _appended_by(unmet: Condition, job: Job, case: Case) -> str:
    """The knob that holds this condition. That of the job's universe takes the place of the general one."""
    knobs = whatever_came(case.reply(_appended(job)), {})
    own = _APPENDED_BY_UNIVERSE.get(int(job.ad.number("JobUniverse") or 0), "")
    knob = own if own in knobs else "APPEND_REQUIREMENTS"
    whole = rf"(?:^|&&){re.escape(squeezed(unmet.text))}(?:&&|$)"
    return knob if re.search(whole, squeezed(knobs.get(knob, ""))) else ""


def advice_for_unmet(unmet: Condition, job: Job, case: Case) -> Words:
    ad = job.ad
    if knob := _appended_by(unmet, job, case):
        return (
            f"condor_submit adds that from {knob} on {case.host_name(access_point(job))}. Have an administrator "
            "correct it. Then submit again, or run " + Command("condor_qedit", JOB_IDS, "Requirements", "VALUE") + "."
        )
    for pattern, (attribute, value), advice in _ADDED:
        if re.search(pattern, unmet.text) and re.fullmatch(value, ad.text(attribute)):
            return f"condor_submit adds that for {advice}"
    if named := _ONE_MACHINE.fullmatch(unmet.text):
        machines = whatever_came(case.reply(_machines(job)), {})
        meant = [quote(name) for name in machines if "." in name and short(name).lower() == named[1].lower()]
        if meant:
            return f"`Machine` has the domain too. In `requirements`, write the whole name: {listed(meant)}."
        look = Command("condortop", named[1])
        if "." not in named[1] and not isinstance(case.reply(_machines(job)), Answered):
            return f"`Machine` has the domain too, so write the whole name. If that is whole, {look} tells why."
        return (
            f"The collector lists no machine of that name. If the name is right, {look} tells why. If not, correct it."
        )
    if advice := advice_to_advertise(unmet, job, case):
        return advice
    advice = "Change that condition in `requirements` in the submit file, or add a machine that meets it."
    advice += hint_to_advertise(unmet, job, case)
    if (named := _ONE_MACHINE.match(unmet.text)) and unmet.text.startswith(" && ", named.end()):
        advice += f" If the machine that it names should, {Command('condortop', named[1])} looks for a fault there."
    return advice
