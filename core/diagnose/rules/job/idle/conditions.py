"""What to do about a condition that no slot meets. condor_submit writes many that are not in `requirements`."""

from __future__ import annotations

import re

from condortop.core.diagnose.command import Command
from condortop.core.diagnose.sentence import Words
from condortop.parsers.tools.analysis import Condition
from condortop.parsers.tools.classad import Ad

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


def advice_for_unmet(unmet: Condition, ad: Ad) -> Words:
    for pattern, (attribute, value), advice in _ADDED:
        if re.search(pattern, unmet.text) and re.fullmatch(value, ad.text(attribute)):
            return f"condor_submit adds that for {advice}"
    if named := _ONE_MACHINE.fullmatch(unmet.text):
        look = Command("condortop", named[1])
        return (
            f"The collector lists no machine of that name. If the name is right, {look} tells why. If not, correct it."
        )
    advice = "Change that condition in `requirements` in the submit file, or add a machine that meets it."
    if (named := _ONE_MACHINE.match(unmet.text)) and unmet.text.startswith(" && ", named.end()):
        advice += f" If the machine that it names should, {Command('condortop', named[1])} looks for a fault there."
    return advice
