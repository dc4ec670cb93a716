"""Messages of the master (src/condor_master.V6/), 6.4 to 25."""

from condortop.parsers.shapes.shape import Shape

SHAPES = [
    Shape("exec-self", r"Doing exec\(", 'Doing exec( "/usr/sbin/condor_master" )'),
    Shape(
        "daemon-started",
        r'Started DaemonCore process "[^"]{0,300}?condor_(?P<daemon>\w+)\b[^"]{0,300}", pid and pgroup = <pid>',
        'Started DaemonCore process "/usr/sbin/condor_schedd", pid and pgroup = 410',
    ),
    Shape(
        "daemon-exit",
        r"The (?P<daemon>\w+) \(pid <pid>\) exited with status <code>",
        "The STARTD (pid 410) exited with status 0",
    ),
    Shape(
        "daemon-died",
        r"The (?P<daemon>\w+) \(pid <pid>\) (?P<reason>died due to (?:signal <signal>)?.*|was killed because.*)",
        "The SCHEDD (pid 410) died due to signal 11 (Segmentation fault)",
        "error",
    ),
    Shape(
        "obituary-sent",
        r'Sending obituary for "[^"]*?condor_(?P<daemon>\w+)',
        'Sending obituary for "/usr/sbin/condor_schedd"',
    ),
    Shape(
        "restarting",
        r"restarting \S{0,300}?condor_(?P<daemon>\w+)\b\S{0,300} in <count>",
        "restarting /usr/sbin/condor_schedd in 10 seconds",
    ),
    Shape(
        "daemon-stopped",
        r"Sent SIG(?:TERM|QUIT|KILL) to (?P<daemon>\w+) \(pid <pid>\)",
        "Sent SIGTERM to STARTD (pid 410)",
    ),
    Shape("reconfig", r"Reconfiguring all managed daemons", "Reconfiguring all managed daemons."),
    Shape(
        "turned-off",
        r"Handling (?:admin command )?(?P<command>(?:DAEMONS?|MASTER)_OFF\w*)(?: command for (?P<daemon>\w+))?",
        "Handling DAEMON_OFF command for STARTD",
    ),
    Shape(
        "bad-config",
        r"(?P<reason>\w+ is in the DAEMON_LIST parameter, but there is no executable path)",
        "STRATD is in the DAEMON_LIST parameter, but there is no executable path for it defined in the config files!",
        "error",
    ),
    Shape(
        "bad-config",
        r"(?P<reason>/\S+: Cannot execute.*)",
        "/opt/condor/condor_startd: Cannot execute (errno=2, No such file or directory)",
        "error",
    ),
]
