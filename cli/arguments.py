"""The command line."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

_ABOUT = "Follow an HTCondor job across SchedLog, ShadowLog, StartLog and StarterLog, and learn why it failed."
_EXAMPLES = """\
examples:
  condortop --demo                       try it on a recording of a real pool
  condortop -f hosts                     the pool at a glance
  condortop ap1 --job 12.0               one job; its execute hosts are found in ap1's logs
  condortop 'ep[01-40]' --slot slot1@ep07   one slot, live, with its processes
  condortop ticket.txt logs.tar.gz       saved logs, or a mail that quotes them
  condortop -f hosts --filter 'owner:bio exit:!0' --batch
  condortop -f hosts --check             what works on each host, and what to mend

exit status: 0 answered; 1 the job or slot is in none of the logs; 2 bad usage, or no
source gave a log line; 3 answered, but some source failed; 4 --fail-on was met;
70 an internal error"""


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "condortop",
        usage="%(prog)s [SOURCE ...] [-f HOSTFILE] [--job ID | --slot SLOT@HOST | --user NAME] [options]",
        description=_ABOUT,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="store_true", help="print the version")

    add = parser.add_argument_group("sources (with none, this machine's own logs)").add_argument
    add(
        "sources", nargs="*", metavar="SOURCE", help="[user@]host[:/log/dir], a file, folder or archive, or - for input"
    )
    add(
        "-f",
        dest="lists",
        action="append",
        default=[],
        metavar="HOSTFILE",
        help="a host list, or its name in config.toml",
    )
    add("--pool", metavar="COLLECTOR", help="ask this collector which hosts there are")
    add("--demo", action="store_true", help="replay the packaged recording of a real pool")

    group = parser.add_argument_group("what to show (with no job, slot or user, the pool)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--job", metavar="ID", help="12.0, 12 for a cluster, or ap1#12.0 to name the schedd")
    add("--slot", metavar="SLOT@HOST", help="a partitionable slot includes its dynamic slots")
    add("--user", metavar="NAME", help="that user's jobs in the queue, and those that ended in the last day")
    add = group.add_argument
    add("--since", metavar="WHEN", help="90m, 2d, 14:30 or 2026-01-05T14:30")
    add("--until", metavar="WHEN")
    add("--filter", default="", metavar="TERMS", help="such as 'owner:bio exit:!0 host:ep* since:30m'")
    add("--fetchlog", action="store_true", help="get the logs of nodes without a login through condor_fetchlog")
    add("--no-ask", action="store_true", help="read the daemons' logs alone: no ads, histories or files of a job's own")
    add("--ask", action="store_true", help="with --job: print its ad, and condor_q -better-analyze if it is idle")

    group = parser.add_argument_group("output (on a terminal, the screen)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--batch", action="store_true", help="print text and exit")
    add("--json", action="store_true", help="print JSON and exit")
    add = group.add_argument
    add("--follow", action="store_true", help="print the past, then keep printing")
    add("--fail-on", choices=("error", "warning"), help="exit with 4 if a finding this bad or worse is shown")
    add("--bundle", metavar="FILE", help="save what is shown as an archive that opens as a SOURCE")
    add("--anonymize", action="store_true", help="with --bundle: replace users, hosts and addresses")
    add("--check", action="store_true", help="try each source, and say what works and what to mend")
    add("--theme", metavar="NAME", help="dark, light, or one of Textual's")

    add = parser.add_argument_group("logging in").add_argument
    add("-F", dest="ssh_config", metavar="SSH_CONFIG", help="as for ssh -F")
    add("--transport", choices=("auto", "paramiko", "ssh"), default="auto", help="auto uses ssh where paramiko cannot")
    add("--sudo", action="store_true", help="read logs as the condor account, through sudo")
    add("--sudo-user", metavar="USER", help="the same, as another account")

    args = parser.parse_intermixed_args(argv)
    for wrong, message in (
        (args.anonymize and not args.bundle, "--anonymize needs --bundle FILE"),
        (args.ask and args.no_ask, "--ask cannot go with --no-ask"),
        (args.fetchlog and not (args.job or args.user or args.check), "--fetchlog needs --job, --user or --check"),
        (args.ask and not args.job, "--ask needs --job ID"),
        (args.bundle and args.follow, "--bundle saves the past, so it cannot go with --follow"),
        (args.fail_on and (args.follow or args.check), "--fail-on cannot go with --follow or --check"),
        (args.until and args.follow, "--until ends the output, so it cannot go with --follow"),
        (args.demo and (args.sources or args.lists or args.pool), "--demo takes no other source"),
    ):
        if wrong:
            parser.error(message)
    return args
