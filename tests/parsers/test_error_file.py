import pytest

from condortop.parsers.logs.error_file import ErrorLine, plain_lines, telling_line

TRACEBACK = 'Traceback (most recent call last):\n  File "run.py", line 3, in <module>\n    raise Error("failed")\n'
TQDM = "\r  0%|          | 0/9 [00:00<?, ?it/s]\r 44%|████▍     | 4/9 [00:01<00:01,  3.20it/s]"
JAVA = (
    'Exception in thread "main" java.lang.IllegalStateException: no model\n\tat a.B.run(B.java:3)\n'
    "Caused by: java.io.FileNotFoundException: m.bin\n\tat a.C.open(C.java:9)\n\t... 2 more\n"
)
LIBRARY = "./fit: error while loading shared libraries: libgsl.so.27: cannot open shared object file: No such file"


@pytest.mark.parametrize(
    ("text", "due"),
    [
        (TRACEBACK + "ModuleNotFoundError: No module named 'x'\n", "ModuleNotFoundError: No module named 'x'"),
        (TRACEBACK + "pipeline.BadSample: row 7\ncleaning up\nERROR: step 2 failed\n", "pipeline.BadSample: row 7"),
        (TRACEBACK + "KeyError: 1\n\nDuring handling, another occurred:\n\n" + TRACEBACK + "OSError: b", "OSError: b"),
        (TRACEBACK + "OSError: a\nException ignored in: <f>\n" + TRACEBACK + "TypeError: late\n", "OSError: a"),
        (TRACEBACK + "OSError: slow\nretrying\nread 1\nread 2\nFATAL: over quota\n", "FATAL: over quota"),
        (TQDM + TRACEBACK + "ValueError: x\n" + TQDM + "\n", "ValueError: x"),
        (TQDM + "ValueError: x\n", "ValueError: x"),
        ("\rstep 10%\rstep 20%fatal: bad index\r\n", "step 20%fatal: bad index"),
        ("[rank0]: " + TRACEBACK.replace("\n", "\n[rank0]: ") + "Halt: now\n", "Halt: now"),
        ("\x1b[1;31mERROR\x1b[0m: disk is 95% full\n\x1b[32mdone\x1b[0m\n", "ERROR: disk is 95% full"),
        (
            "Loading\nError in library(sf) : \n  there is no package called 'sf'\nCalls: f -> g\nExecution halted\n",
            "Error in library(sf) : there is no package called 'sf'",
        ),
        (
            "Error in file(f) : cannot open\nIn addition: Warning message:\nIn file(f) :\n  cannot open file\n",
            "Error in file(f) : cannot open",
        ),
        (
            "Error in file(f) : cannot open\nIn addition: Warning message:\nIn file(f) :\n  cannot open file 'a.csv'\n",
            "Error in file(f) : cannot open; caused by cannot open file 'a.csv'",
        ),
        (
            "Error in `f()`:\nIn argument x.\nCaused by error:\n! object 'y' not found\nExecution halted\n",
            "Error in `f()`: In argument x; caused by object 'y' not found",
        ),
        (
            'syntax error at a.pl line 3, near "}"\nExecution of a.pl aborted due to compilation errors.\n',
            'syntax error at a.pl line 3, near "}"',
        ),
        ("a: 2: bwa: not found\na: 3: cannot open out.sam: No such file or directory\n", "a: 2: bwa: not found"),
        (
            "Can't locate A.pm in @INC (@INC entries checked: /etc/perl /usr/lib) at a.pl line 1.\nBEGIN failed--\n",
            "Can't locate A.pm in @INC at a.pl line 1.",
        ),
        (JAVA, "java.lang.IllegalStateException: no model; caused by java.io.FileNotFoundException: m.bin"),
        (
            "+ blastn q\nrun.sh: line 4: blastn: command not found\ncp: cannot stat 'out': No such file\n+ exit 1\n",
            "run.sh: line 4: blastn: command not found",
        ),
        ("run.sh: 4: blastn: not found\n", "run.sh: 4: blastn: not found"),
        ("run.sh: line 1: module: command not found\nfatal: index is corrupt\n", "fatal: index is corrupt"),
        ("a: 1: module: not found\na: 2: Rscript: not found\n", "a: 1: module: not found"),
        ("a: 1: clear: not found\na: 2: Rscript: not found\n", "a: 2: Rscript: not found"),
        (LIBRARY + "\nreal\t0m0.1s\n", LIBRARY),
        (
            "terminate called after throwing an instance of 'std::bad_alloc'\n  what():  std::bad_alloc\nAborted\n",
            "terminate called after throwing an instance of 'std::bad_alloc' what(): std::bad_alloc",
        ),
        ("thread 'main' panicked at a.rs:2:5:\nno key\nnote: run with", "thread 'main' panicked at a.rs:2:5: no key"),
        ("a.c:3:1: error: expected ';'\nmake: *** [all] Error 1\n", "a.c:3:1: error: expected ';'"),
        ("WARNING: failed to bind\ntar: x.tgz: Cannot open\nINFO: error count 0\n", "tar: x.tgz: Cannot open"),
    ],
)
def test_the_line_that_tells(text, due):
    assert telling_line(plain_lines(text))[:2] == (due, True)


@pytest.mark.parametrize(
    "text", ["", "\n\n", TQDM, "a.py:3: UserWarning: failed\n  warnings.warn(x)\n", "[=====> ] 60%"]
)
def test_warnings_and_progress_bars_tell_nothing(text):
    assert telling_line(plain_lines(text)) is None


def test_an_error_that_the_job_outlived_by_far_is_not_the_reason():
    text = "ERROR: mirror is down\n" + "".join(f"chunk {number}\n" for number in range(200))
    assert telling_line(plain_lines(text)) == ErrorLine("chunk 199", is_error=False)


def test_the_lines_are_as_a_terminal_leaves_them_and_hold_no_secret():
    text = "\x1b]0;title\x07get https://ada:hunter2@example.org/x\r\n" + TQDM + "\n"
    first, bar = plain_lines(text)
    assert first.startswith("get https://") and "hunter2" not in first
    assert bar.startswith(" 44%")
