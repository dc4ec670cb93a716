"""What to do about the error that a job's own program printed."""

from __future__ import annotations

import re

from condortop.core.diagnose.cause import advice_for, listed, quote
from condortop.core.diagnose.sentence import HOST, Words
from condortop.parsers.tools.classad import Ad

NO_SUCH_PROGRAM = (
    "The job's script calls a program that is not on "
    + HOST
    + ", or not on the job's PATH. Send it with the job, or give its full path."
)
NO_MEMORY = r"MemoryError|bad_alloc|cannot allocate (?:memory|vector)|out of memory"
_NO_SUCH_FILE = r"No such file or directory|FileNotFound"
_MISSING_PATH = re.compile(r"([^\s'\"`:]+)'?: No such file or directory$|No such file or directory: '([^']+)'$")
_ADVICE_BY_ERROR: dict[str, Words] = {
    r"\^M: bad interpreter|\\r['’]: (?:command not found|No such file)": (
        "The script has Windows line ends. Run `dos2unix` on it."
    ),
    r"bad interpreter|cannot execute: required file not found": (
        "That file is there, and its interpreter is not. For a script, run `dos2unix` on it if it has Windows line "
        "ends, or else make its #! line name a program that " + HOST + " has. A binary was built for another system."
    ),
    r"shared librar|shared object|symbol lookup error|version `.*' not found|UnsatisfiedLinkError": (
        "The program needs a library that "
        + HOST
        + " lacks. Send it with the job and set LD_LIBRARY_PATH, or run the job in a container."
    ),
    r"No module named|cannot import name|there is no package called|Can't locate \S+ in @INC|ClassNotFoundException"
    r"|NoClassDefFoundError|Cannot find module|Package \S+ not found|cannot load such file|module\(s\) are unknown": (
        "The job uses a package that is missing where it ran. Send it with the job, or run the job in a container."
    ),
    r"\b(?:module|conda): (?:command )?not found": (
        "A login shell sets that command up, and a job gets none. If "
        + HOST
        + " has it, start the script with `#!/bin/bash -l`. If not, send the software with the job, or use a container."
    ),
    r": (?:awk|basename|cat|cp|cut|dirname|grep|head|ls|mkdir|mv|rm|sed|sleep|sort|tail): (?:command )?not found": (
        "That is a standard program, so the job's PATH most likely lacks /usr/bin. A PATH in `environment` or in the "
        "script replaces the whole of it, so end it with `:/usr/bin:/bin`."
    ),
    r"command not found|: \d+: \S+: not found$|\benv: .*No such file": NO_SUCH_PROGRAM,
    r"EOFError: EOF when reading a line": (
        "The program asked for input, and a job has no keyboard. Give it the answers in a file, with `input = FILE`."
    ),
    r"(?<![\w./-])/nonexistent(?![\w.-])": (
        "/nonexistent is the home of an account that has none, such as nobody. Start the job's script with "
        "`export HOME=$PWD`."
    ),
    r"CUDA.*out of memory": (
        "The GPU's memory ran out. Use smaller batches, or ask for a larger GPU with "
        "`require_gpus = GlobalMemoryMb >= MEGABYTES`."
    ),
    r"Java heap space": "Java's heap ran out. Raise `-Xmx`, and `request_memory` with it.",
    NO_MEMORY: "The program ran out of memory. Raise `request_memory`, or make it use less.",
    r": (?:line )?\d+: +\d+ Killed\b": (
        "What kills a program like that is usually the kernel's OOM killer, so try a higher `request_memory`."
    ),
    r"No space left on device|Disk quota exceeded": (
        "A disk was full. Raise `request_disk` if the job wrote in its own folder, or else free space where it wrote."
    ),
    rf"^(?=.*(?:{_NO_SUCH_FILE})).*(?<![\w./-])(?:/var)?/tmp/": (
        "By default a job has an empty /tmp and /var/tmp of its own (MOUNT_UNDER_SCRATCH), and does not see those of "
        + HOST
        + ". If the file is an input, keep it in another folder, or add it to `transfer_input_files` and open it by "
        "its name alone."
    ),
    _NO_SUCH_FILE: (
        "The job did not find a file on "
        + HOST
        + ". If it is an input, add it to `transfer_input_files`, and open it by its name alone."
    ),
}


def advice_for_error(error: str, ad: Ad, otherwise: Words) -> Words:
    of_the_submit_file = _split_argument(error, ad) or _sent_to_another_place(error, ad) or _not_in_folder(error, ad)
    return of_the_submit_file or advice_for(error, _ADVICE_BY_ERROR, otherwise)


def _split_argument(error: str, ad: Ad) -> str:
    """`Args` holds the old syntax, in which a single quote is a character like any other."""
    quoted = re.findall(r"(?<![^\s=])('[^\s']+) [^']*?([^\s']+')(?!\S)", ad.text("Args"))
    # A message may put quotes of its own around a word, so a half counts only without its other quote.
    if not any(half in error and repr(half.strip("'")) not in error for halves in quoted for half in halves):
        return ""
    return (
        "The program got the quoted words of `arguments` one by one, quotes included. Single quotes group words only "
        "if the whole value is in double quotes, as in `arguments = \"-t 'two words'\"`."
    )


def _sent_to_another_place(error: str, ad: Ad) -> str:
    """For an input that the job looks for under the path that it has on the access point."""
    if not re.search(_NO_SUCH_FILE, error) or ad.text("PreserveRelativePaths") == "true":
        return ""
    paths = [path.removeprefix("./") for path in re.findall(r"[^\s'\"`:,()]+", error)]
    inputs = [given.strip() for given in ad.text("TransferInput").split(",")]
    for given in inputs:
        sent = given.removeprefix("./").rstrip("/")
        if not sent or not any(path == sent or path.startswith(f"{sent}/") for path in paths):
            continue
        has, name = f"`transfer_input_files` has `{quote(given)}`", quote(sent.rpartition("/")[2])
        if "/" not in sent and given.endswith("/"):
            return f"{has}, and the last slash sends the folder's contents without the folder. Write `{name}`."
        namesakes = [quote(each) for each in dict.fromkeys(inputs) if quote(each.rpartition("/")[2]) == name]
        if "/" in sent and len(namesakes) > 1:
            way = "Rename one" if sent.startswith(("/", "..")) else "Set `preserve_relative_paths = true`"
            both = listed(f"`{each}`" for each in namesakes)
            return f"`transfer_input_files` has {both}, which all arrive as `{name}` and overwrite one another. {way}."
        if "/" in sent:
            arrives = "whose contents arrive" if given.endswith("/") else f"which arrives as `{name}`"
            keep = "" if sent.startswith(("/", "..")) else ", or set `preserve_relative_paths = true`"
            return f"{has}, {arrives} in the job's own folder. Open it there{keep}."
    return ""


def _not_in_folder(error: str, ad: Ad) -> str:
    """For a file that the job looks for in a folder that was sent whole."""
    found = _MISSING_PATH.search(error)
    path = (found[1] or found[2]).removeprefix("./") if found else ""
    folder, _, name = path.partition("/")
    inputs = [given.strip().removeprefix("./") for given in ad.text("TransferInput").split(",")]
    if not (folder and name and folder in inputs):
        return ""
    return (
        f"`transfer_input_files` sends all of `{quote(folder)}`, so `{quote(path)}` was missing on the access point "
        "too, unless the job changed its folder or deleted the file. Add it or correct its name, and submit again."
    )
