"""Messages of the negotiator (src/condor_negotiator.V6/matchmaker.cpp), 6.4 to 25."""

from condortop.parsers.shapes.shape import Shape

SHAPES = [
    Shape(
        "matched",
        r"Matched <job> (?P<owner>\S+) <address> preempting (?P<victim>\S+) (?P<startd><[^>]*>)(?: <slot>)?",
        "Matched 12.0 alice@example.org <192.0.2.1:9618> preempting none <192.0.2.2:9618> slot1@ep.example.org",
    ),
    Shape(
        "rejected",
        r"Rejected <job> (?P<owner>\S+) <address>:\s*(?P<reason>.*)",
        "Rejected 12.0 alice@example.org <192.0.2.1:9618>: no match found",
    ),
    Shape("cycle", r"-+ Started Negotiation Cycle", "---------- Started Negotiation Cycle ----------"),
]
