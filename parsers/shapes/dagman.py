"""DAGMan's own log, `NAME.dagman.out` (src/condor_dagman: dag.cpp, dagman_main.cpp, dagman_submit.cpp)."""

from condortop.parsers.shapes.shape import Shape, error

_NODE = r"(?P<node>\S+)"
_PROC = r"\((?P<job>(?!0\.)\d{1,12}\.\d{1,9})\.\d+\)"
_EVENT = rf"for (?:HT)?Condor Node {_NODE} {_PROC}"
_SCRIPT = rf"(?P<which>PRE|POST) Script of (?:[Nn]ode|Job) {_NODE}"

OF_THE_DAG = [
    # Up to 24, the schedd ran a copy of DAGMan that was named for its job.
    Shape(
        "banner",
        r"\*\* condor_(?:scheduniv_exec\.<job>|\S+) \(CONDOR_DAGMAN\) STARTING UP",
        "** condor_scheduniv_exec.12.0 (CONDOR_DAGMAN) STARTING UP",
    ),
    Shape(
        "exit",
        r"\*{4} condor_(?:scheduniv_exec\.<job>|\S+) \(condor_DAGMAN\) (?:pid <pid> )?EXITING WITH STATUS <code>",
        "**** condor_dagman (condor_DAGMAN) pid 410 EXITING WITH STATUS 1",
    ),
    Shape("dag-batch", r"Workflow batch-id: <<job>>", "Workflow batch-id: <12.0>"),
    Shape(
        "dag-outermost", "Warning: failed to get attribute DAGNodeName", "Warning: failed to get attribute DAGNodeName"
    ),
    Shape(
        "dag-cleanup",
        r"Running: \S*condor_rm -const (?:\(?DAGManJobId|DAGManJobID)[' =?]{2,12}(?P<cluster>\d{1,12})",
        "Running: /usr/bin/condor_rm -const DAGManJobId==12",
    ),
    Shape("dag-argument", r'argv\[\d{1,4}\] == "(?P<what>.*)"$', 'argv[5] == "-UseDagDir"'),
    Shape("dag-config", r"Using DAGMan config file: (?P<name>.+)", "Using DAGMan config file: /home/astro/dag.config"),
    Shape("dag-batch-name", r"Workflow batch-name: <(?P<name>.*)>$", "Workflow batch-name: <run.dag+12>"),
    Shape("dag-input", r"DAG Input file is (?P<name>.+)", "DAG Input file is my run.dag"),
    Shape("dag-input", r"Parsing (?P<name>.+) \.\.\.$", "Parsing run.dag ..."),
    Shape("dag-size", r"(?:Dag contains|Of) <count> (?:total \w+|nodes total)", "Dag contains 7 total nodes"),
    # The columns are Done, Pre, Queued, Post, Ready, Un-Ready, Failed and, from 10.3 on, Futile.
    Shape(
        "dag-counts", r"\s*(?P<what>\d{1,12}(?: \d{1,12}){6,7})\s*$", "2       0        1       0       0     5    0"
    ),
    Shape(
        "dag-deferrals",
        r"Note: <count> total (?:node|job) deferrals because of (?P<reason>.+)",
        "Note: 3 total node deferrals because of node category throttles",
    ),
    Shape("dag-progress", "Number of pre-completed nodes: <count>", "Number of pre-completed nodes: 2"),
    Shape("rescue-used", r"USING RESCUE DAG (?P<name>.+)", "USING RESCUE DAG run.dag.rescue001"),
    Shape("rescue-written", r"Writing Rescue DAG to (?P<name>.+)\.\.\.", "Writing Rescue DAG to run.dag.rescue001..."),
    Shape("dag-provisioning", "Starting provisioner node", "Starting provisioner node..."),
    Shape("dag-halted", "Halting DAGMan|DAG is (?:currently )?halted|DAG Pause: Fr", "Halting DAGMan progess..."),
    # On HTCondor 25, a halt file is told only by these.
    Shape(
        "dag-halted",
        r"Exiting because DAG is halted|DAG status: \d{1,3} \(DAG_STATUS_HALTED",
        "DAG status: 6 (DAG_STATUS_HALTED)",
    ),
    Shape(
        "dag-unhalted", "Resuming DAG|DAG (?:Un-?[Pp]ause|is not halted|going from halted)", "Resuming DAG progress..."
    ),
    Shape("dag-removed", "Received SIGUSR1", "Received SIGUSR1"),
    error(
        "dag-aborted",
        "Aborting DAG because we got the ABORT exit value",
        "Aborting DAG because we got the ABORT exit value from a job",
    ),
]

OF_A_NODE = [
    Shape("node-service", rf"Starting service node {_NODE}\.\.\.", "Starting service node monitor..."),
    # A NOOP node, such as the join nodes that DAGMan adds, has a made-up job in cluster 0.
    Shape(
        "node-noop",
        rf"Node {_NODE} job proc \(0\.\d+\.\d+\) completed",
        "Node fit job proc (0.2147483647.1) completed successfully.",
    ),
    Shape("node-submitting", rf"Submitting (?:HT)?Condor Node {_NODE} job", "Submitting HTCondor Node fit job(s)..."),
    Shape(
        "node-submitting",
        r"submitting: \S*condor_submit -a dag_node_name(?:=|' '=' ')(?P<node>[\w.+-]+) -",
        "submitting: /usr/bin/condor_submit -a dag_node_name=fit -a My.DAGManJobId=12 fit.sub",
    ),
    Shape(
        "node-sub-dag",
        rf"Submitting node {_NODE} from file (?P<name>.+)\.condor\.sub ",
        "Submitting node inner from file inner.dag.condor.sub using direct job submission",
    ),
    Shape(
        "node-sub-dag",
        r"Recursive submit command: <condor_submit_dag [^>]{0,2000} (?P<name>[^\s>]+)>",
        "Recursive submit command: <condor_submit_dag -no_submit -update_submit inner.dag>",
    ),
    Shape("node-assigned", rf"\s*assigned (?:HT)?Condor ID {_PROC}", "assigned HTCondor ID (13.0.0)"),
    Shape("submitted", f"Event: ULOG_SUBMIT {_EVENT}", "Event: ULOG_SUBMIT for HTCondor Node fit (13.0.0)"),
    Shape("executing", f"Event: ULOG_EXECUTE {_EVENT}", "Event: ULOG_EXECUTE for HTCondor Node fit (13.0.0)"),
    Shape("evicted", f"Event: ULOG_JOB_EVICTED {_EVENT}", "Event: ULOG_JOB_EVICTED for HTCondor Node fit (13.0.0)"),
    Shape("aborted", f"Event: ULOG_JOB_ABORTED {_EVENT}", "Event: ULOG_JOB_ABORTED for HTCondor Node fit (13.0.0)"),
    Shape("released", f"Event: ULOG_JOB_RELEASED {_EVENT}", "Event: ULOG_JOB_RELEASED for HTCondor Node fit (13.0.0)"),
    Shape("node-event", rf"Event: ULOG_\w+ {_EVENT}", "Event: ULOG_JOB_HELD for HTCondor Node fit (13.0.0)"),
    error("hold", r"\s*Hold reason: <reason>", "Hold reason: Job has gone over memory limit of 128 megabytes."),
    Shape(
        "terminated",
        rf"Node {_NODE} job proc {_PROC} (?:completed successfully|failed with (?:status <code>|signal <signal>))",
        "Node fit job proc (13.0.0) failed with status 2.",
    ),
    Shape(
        "node-script-started",
        r"Running (?P<which>PRE|POST) script of (?:Node|Job) (?P<node>\S+)\.\.\.",
        "Running PRE script of Node fit...",
    ),
    Shape("node-script-done", f"{_SCRIPT} completed successfully", "POST Script of node fit completed successfully."),
    error(
        "node-script-failed",
        rf"{_SCRIPT} (?:failed with status <code>|died on signal <signal>)",
        "PRE Script of Node fit failed with status 37",
    ),
    error(
        "node-script-unstarted",
        r"Create_Process(?:: Cannot access specified executable |\(.{1,500}\): child (?:exec )?failed )<reason>",
        'Create_Process: Cannot access specified executable "check.sh": errno = 2 (No such file or directory)',
    ),
    Shape(
        "node-skipped",
        rf"PRE_SKIP return value -?\d+ indicates we are done \(successfully\) with node {_NODE}",
        "PRE_SKIP return value 3 indicates we are done (successfully) with node fit",
    ),
    Shape("node-retry", rf"Retrying node {_NODE} \(retry #<count>", "Retrying node fit (retry #1 of 3)..."),
    error(
        "node-submit-error",
        r"(?:submit error: (?:Submit:-?\d+:)?|From submit: (?:ERROR|condor_submit): ?"
        r"|ERROR: on Line \d+ of submit file: "
        r"|(?=could not open submit file|Failed to submit job|Could not change to node directory))<reason>",
        "submit error: Submit:-1:Parse error in expression: RequestCpus = 1+",
    ),
    Shape("node-submit-output", "From submit: <reason>", "From submit:  RequestMemory = 3000 = None"),
    error(
        "node-unsubmitted",
        rf"(?:Node|Job) submit failed after \d+ tr|Shortcutting node {_NODE} retries"
        r"|ERROR: condor_submit_dag -no_submit failed for node (?P<name>\S+)\.",
        "Job submit failed after 6 tries.",
    ),
    # DAGMan lists the failed nodes before it exits.
    Shape("node-listed", rf"\s*Node Name: {_NODE}", "Node Name: fit"),
    Shape(
        "node-listed-error",
        r"\s*Error: (?=Job (?:exited with status <code>|died on signal <signal>|failed due to DAGMAN error "
        r"(?P<subcode>-?\d{1,12})) and POST)<reason>",
        "Error: Job exited with status 147 and POST Script failed with status 2 (after 3 node retries)",
    ),
    Shape("node-listed-error", r"\s*Error: <reason>", "Error: Job proc (13.0.0) failed with status 2"),
    Shape("node-listed-job", rf"\s*(?:HT)?Condor Job ID: {_PROC}", "HTCondor Job ID: (13.0.0)"),
    Shape("node-listed-script", r"\s*(?P<which>PRE|POST) Script: (?P<command>.+)", "PRE Script: check.sh 37"),
    Shape("node-list", r"ERROR: the following \w+\(s\) failed", "ERROR: the following job(s) failed:"),
    Shape("node-list-end", r"-{30,50} <END", "---------------------------------------\t<END>"),
]

SHAPES = [
    *OF_THE_DAG,
    *OF_A_NODE,
    error(
        "dag-error",
        r"(?:\.\.\. )?(?:ERROR(?: \(\d+\))?:? |(?=Processing error at|Failed to parse |Aborting because it looks like"
        r"|Exiting because|DAGMan exiting due to))<reason>",
        "ERROR: run.dag (line 2): Unknown Job fecth",
    ),
]

_PATH = r"""(?:"[^"]*"|'[^']*'|\S+)"""
_FILE = rf"(?P<name>{_PATH})"
_DIRECTORY = rf"(?=(?:.* (?i:DIR) (?P<folder>{_PATH}))?)"
_DONE = r"(?=(?:.*(?<!(?i:DIR)) (?P<how>(?i:DONE))(?!\S))?)"

OF_A_DAG_FILE = [
    Shape(
        "node-declared",
        rf"\s*(?i:SUBDAG EXTERNAL) {_NODE} {_FILE}{_DIRECTORY}{_DONE}",
        "SUBDAG EXTERNAL inner inner.dag",
    ),
    Shape("node-declared", rf"\s*(?P<what>(?i:JOB|NODE|FINAL|PROVISIONER)) {_NODE} \S{_DONE}", "JOB fit fit.sub"),
    Shape("node-service", rf"\s*(?i:SERVICE) {_NODE} \S", "SERVICE monitor monitor.sub"),
    Shape("dag-part", rf"\s*(?i:SPLICE) {_NODE} {_FILE}{_DIRECTORY}", "SPLICE part part.dag"),
    Shape("dag-part", rf"\s*(?i:INCLUDE) {_FILE}", "INCLUDE more.dag"),
    Shape("dag-config", r"\s*(?i:CONFIG) \S", "CONFIG dag.config"),
    Shape("node-premarked", rf"\s*(?i:DONE) {_NODE}", "DONE fit"),
    Shape("dag-appended", r"APPENDED$", "APPENDED"),
]
"""Lines of a DAG's input file, its rescue file or DAGMan's submit file."""
