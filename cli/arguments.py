"""The command line."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from condortop.completion import PrintCompletion

_USAGE = "%(prog)s [SOURCE ...] [-f HOSTFILE] [--job ID | --slot SLOT@HOST | --user NAME] [options]"
_ABOUT = """\
Follow an HTCondor job across SchedLog, ShadowLog, StartLog and StarterLog, and
learn why it failed. condortop only reads, and installs nothing on a host."""
_EPILOG = """\
a SOURCE is one of:
  [user@]host[:/log/dir]    a host over SSH, or a log host; 'ep[01-40]' is many
  a path, or -              a log, folder, archive, bundle or saved mail
  podman://NAME             a container; also docker://NAME and kubectl://POD
  opensearch://HOST/INDEX   logs that were shipped to OpenSearch

examples:
  condortop --demo               try it on a recording of a real pool
  condortop ap1 --job 12.0       what happened to this job?
  condortop ap1 --user ada       what is wrong with this user's jobs?
  condortop --slot slot1@ep7     what is this slot doing?
  condortop -f hosts             what is wrong in the pool?
  condortop -f hosts --check     can condortop read every host?
  condortop ticket.txt           what do the logs in this ticket say?

exit status:
  0   answered
  1   the job or slot is in none of the logs
  2   bad usage, or no source gave a log line
  3   answered, but a source or a query failed, or a file was skipped
  4   a finding met --fail-on
  70  an internal error"""


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "condortop", _USAGE, _ABOUT, _EPILOG, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    paths = _add_sources(parser)
    _add_question(parser)
    paths += _add_output(parser) + _add_login(parser)
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.add_argument("--completion", action=PrintCompletion, paths=paths, help="print a shell's completion script")
    args = parser.parse_intermixed_args(argv)
    if mistake := _mistake(args):
        parser.error(mistake)
    return args


def _add_sources(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    """Returns the arguments that take a path, as the other groups do."""
    add = parser.add_argument_group("where to read (by default, this machine's own logs)").add_argument
    sources = add("sources", nargs="*", metavar="SOURCE", help="a host, a path or a URL; see below")
    about_lists = "a file that lists sources, or the name of a list in config.toml"
    lists = add("-f", dest="lists", action="append", default=[], metavar="HOSTFILE", help=about_lists)
    add("--pool", metavar="COLLECTOR", help="ask this collector which hosts there are")
    add("--demo", action="store_true", help="replay the packaged recording of a real pool")
    add("--fetchlog", action="store_true", help="use condor_fetchlog for a job's nodes that allow no login")
    add("--no-ask", action="store_true", help="read only the daemons' logs, and no ads, histories or jobs' files")
    return [sources, lists]


def _add_question(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("what to show (by default, the whole pool)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--job", metavar="ID", help="a job (12.0), a cluster (12) or a DAG; ap1#12.0 also names the schedd")
    add("--slot", metavar="SLOT@HOST", help="a slot; a partitionable one includes its dynamic slots")
    add("--user", metavar="NAME", help="a user's jobs in the queue, and those that ended in the last day")
    add = group.add_argument
    add("--since", metavar="WHEN", help="start at this time: 90m, 2d, 14:30 or 2026-01-05T14:30")
    add("--until", metavar="WHEN", help="stop at this time")
    add("--filter", default="", metavar="TERMS", help="show only what fits, such as 'owner:bio exit:!0 host:ep*'")
    add("--ask", action="store_true", help="with --job, also print its ad and condor_q -better-analyze")


def _add_output(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    group = parser.add_argument_group("output (by default, a screen on a terminal and text in a pipe)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--batch", action="store_true", help="print text and exit")
    add("--json", action="store_true", help="print JSON and exit")
    add("--ids", action="store_true", help="print only the ids of the jobs shown, one a line, and exit")
    add = group.add_argument
    add("--follow", action="store_true", help="print the past, then keep printing")
    add("--fail-on", choices=("error", "warning"), help="exit with 4 if a finding this bad or worse is shown")
    bundle = add("--bundle", metavar="FILE", help="save what is shown as an archive that opens as a SOURCE")
    add("--anonymize", action="store_true", help="with --bundle, replace users, hosts and addresses")
    add("--check", action="store_true", help="try each source, and say what works and what to fix")
    add("--theme", metavar="NAME", help="dark, light, or the name of a Textual theme")
    return [bundle]


def _add_login(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    add = parser.add_argument_group("logging in").add_argument
    config = add("-F", dest="ssh_config", metavar="SSH_CONFIG", help="read this ssh_config file, as ssh -F does")
    about_transport = "the SSH client; auto uses paramiko, and ssh where paramiko cannot log in"
    add("--transport", choices=("auto", "paramiko", "ssh"), default="auto", help=about_transport)
    add("--sudo", action="store_true", help="read logs as the condor account, through sudo")
    add("--sudo-user", metavar="USER", help="read logs as this account, through sudo")
    return [config]


def _mistake(args: argparse.Namespace) -> str | None:
    mistakes = (
        (args.anonymize and not args.bundle, "--anonymize needs --bundle FILE"),
        (args.ask and args.no_ask, "--ask cannot go with --no-ask"),
        (args.fetchlog and not (args.job or args.user or args.check), "--fetchlog needs --job, --user or --check"),
        (args.ask and not args.job, "--ask needs --job ID"),
        (args.bundle and args.follow, "--bundle saves the past, so it cannot go with --follow"),
        (args.fail_on and (args.follow or args.check), "--fail-on cannot go with --follow or --check"),
        (args.ids and (args.follow or args.check), "--ids cannot go with --follow or --check"),
        (args.until and args.follow, "--until ends the output, so it cannot go with --follow"),
        (args.demo and (args.sources or args.lists or args.pool), "--demo takes no other source"),
    )
    return next((message for is_made, message in mistakes if is_made), None)
