"""What to do about the error that a job's own program printed."""

from __future__ import annotations

from condortop.core.diagnose.cause import advice_for
from condortop.core.diagnose.sentence import HOST, Words

NO_SUCH_PROGRAM = (
    "The job's script calls a program that is not on " + HOST + ". Send it with the job, or give its full path."
)
_ADVICE_BY_ERROR: dict[str, Words] = {
    r"shared librar|shared object|symbol lookup error|version `.*' not found|UnsatisfiedLinkError": (
        "The program needs a library that "
        + HOST
        + " lacks. Send it with the job and set LD_LIBRARY_PATH, or run the job in a container."
    ),
    r"No module named|cannot import name|there is no package called|Can't locate \S+ in @INC|ClassNotFoundException"
    r"|NoClassDefFoundError|Cannot find module|Package \S+ not found|cannot load such file|module\(s\) are unknown": (
        "The job uses a package that is missing where it ran. Send it with the job, or run the job in a container."
    ),
    r"command not found|: \d+: \S+: not found$|\benv: .*No such file|bad interpreter": NO_SUCH_PROGRAM,
    r"CUDA.*out of memory": (
        "The GPU's memory ran out. Use smaller batches, or ask for a larger GPU with "
        "`require_gpus = GlobalMemoryMb >= MEGABYTES`."
    ),
    r"Java heap space": "Java's heap ran out. Raise `-Xmx`, and `request_memory` with it.",
    r"MemoryError|bad_alloc|cannot allocate (?:memory|vector)|out of memory": (
        "The program ran out of memory. Raise `request_memory`, or make it use less."
    ),
    r": (?:line )?\d+: +\d+ Killed\b": (
        "What kills a program like that is usually the kernel's OOM killer, so try a higher `request_memory`."
    ),
    r"No space left on device|Disk quota exceeded": (
        "A disk was full. Raise `request_disk` if the job wrote in its own folder, or else free space where it wrote."
    ),
    r"No such file or directory|FileNotFound": (
        "The job did not find a file on "
        + HOST
        + ". If it is an input, add it to `transfer_input_files`, and open it by its name alone."
    ),
}


def advice_for_error(error: str, otherwise: Words) -> Words:
    return advice_for(error, _ADVICE_BY_ERROR, otherwise)
