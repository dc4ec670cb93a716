"""The job router's routes, from `condor_config_val -dump JOB_ROUTER_ROUTE`."""

from __future__ import annotations

import re

_NAMES = re.compile(r"(?im)^JOB_ROUTER_ROUTE_NAMES *= *(.*)$")
_ROUTE = re.compile(r"(?ims)^JOB_ROUTER_ROUTE_([\w.-]+) *@=(\w+)$(.*?)^@\2")
_REQUIREMENTS = re.compile(r"(?im)^[ \t]*REQUIREMENTS[ \t]+(?:= *)?(\S.*)$")
_TARGET = re.compile(r"(?i)\bTARGET\.")


def requirements_of_routes(text: str) -> dict[str, str]:
    """By name, in the order in which they are tried. Each is an expression over the job's own ad.

    It is `error` for a route that has none, uses macros, or is not written as a transform of several lines.
    """
    listed = _NAMES.search(text)
    bodies = {found[1].lower(): found[3].replace("\\\n", " ") for found in _ROUTE.finditer(text)}
    routes = {}
    for name in re.findall(r"[\w.-]+", listed[1]) if listed else ():
        found = _REQUIREMENTS.search(bodies.get(name.lower(), ""))
        expression = _TARGET.sub("", found[1].strip()) if found else "error"
        routes[name] = "error" if "$(" in expression else expression
    return routes
