"""The transport into a container, by `podman exec`, `docker exec` or `kubectl exec`."""

from __future__ import annotations

import re
import shlex
import shutil
from dataclasses import dataclass
from typing import NoReturn

from condortop.remote.errors import SourceError, last_line
from condortop.remote.launch import NO_PYTHON
from condortop.remote.transports.child import Child, ChildChannel

_MISSING = re.compile(r"no such container|no container with name", re.I)
_NOT_FOUND = re.compile(r'\(NotFound\): (pods|nodes|namespaces) "([\w.-]+)"', re.ASCII)
_STOPPED = re.compile(r"is not running|is paused|is restarting|state improper|completed pod", re.I)
_NOT_IN_POD = re.compile(r"container \S+ is not valid for pod")
_FORBIDDEN = re.compile(r"permission denied while trying to connect|\(Forbidden\)", re.I)
_NO_KUBELET = re.compile(r"error dialing backend|Internal error occurred: error sending request")
_NOT_STARTED = re.compile(r'container not found \("([\w.-]+)"\)', re.ASCII)
_LOGGED_OUT = re.compile(r"\(Unauthorized\)|You must be logged in")
_NO_SERVER = re.compile(r"cannot connect to|unable to connect to|failed to connect to|connection to the server", re.I)
_NO_SHELL = re.compile(r"\bsh\W.*not found|executable file.*not found", re.I)


@dataclass(frozen=True)
class Container:
    """All of its names must have been checked: none begins with `-`."""

    program: str
    name: str
    """The container's, or for kubectl the pod's."""
    namespace: str = ""
    in_pod: str = ""
    """Which of the pod's containers."""
    user: str = ""

    def connect(self) -> ContainerConnection:
        if not shutil.which(self.program):
            raise SourceError(f"There is no {self.program} program on this machine's PATH; install it.")
        return ContainerConnection(self)

    def exec_command(self, argv: list[str]) -> list[str]:
        given = {"-n": self.namespace, "-c": self.in_pod, "--user": self.user}
        options = [word for option, value in given.items() if value for word in (option, value)]
        if self.program == "kubectl":
            return ["kubectl", "exec", "-i", *options, self.name, "--", *argv]
        return [self.program, "exec", "-i", *options, "--", self.name, *argv]

    @property
    def noun(self) -> str:
        return "pod" if self.program == "kubectl" else "container"

    @property
    def listing_command(self) -> str:
        if self.program != "kubectl":
            return f"{self.program} ps -a"
        return f"kubectl get pods -n {self.namespace}" if self.namespace else "kubectl get pods"


class ContainerConnection:
    def __init__(self, container: Container) -> None:
        self._container = container
        self.transport = container.program
        self._children: list[Child] = []

    def start(self, command: str) -> ChildChannel:
        self._children.append(Child(self._container.exec_command(shlex.split(command))))
        return ChildChannel(self._children[-1])

    def refusal(self, status: int | None, complaint: str) -> SourceError:
        """The three programs share no exit statuses, so their words must tell the cases apart."""
        container = self._container
        program, noun, name = container.program, container.noun, container.name
        said = last_line(complaint.partition("\nSee '")[0])
        look = f"`{container.listing_command}`"
        if status == NO_PYTHON:
            return SourceError(
                f"The {noun} has no Python. Add python3 to its image, or copy the logs out with `{program} cp`."
            )
        if program == "kubectl" and (refusal := _refusal_of_cluster(container, complaint)):
            return refusal
        if _MISSING.search(complaint) or _NOT_FOUND.search(complaint):
            return SourceError(f"{program} has no {noun} named {name}; {look} lists them.", retry=True)
        if _STOPPED.search(complaint):
            return SourceError(f"The {noun} {name} is not running; {look} shows its state.", retry=True)
        if _NOT_IN_POD.search(complaint):
            return SourceError(f"The pod {name} has no container named {container.in_pod}; correct `container=`.")
        if _FORBIDDEN.search(complaint):
            right = "`get` on `pods`, and `create` on `pods/exec`" if program == "kubectl" else "that permission"
            return SourceError(f"You may not use `{program} exec` there ({said}); ask for {right}.")
        if _NO_SERVER.search(complaint):
            return SourceError(f"{program} cannot reach its server ({said}); check that {look} works.", retry=True)
        if _NO_SHELL.search(complaint):
            return SourceError(f"The {noun} has no `sh` to start Python with; copy the logs out with `{program} cp`.")
        return SourceError(f"`{program} exec` did not start Python 3.6 or later there ({said}).", retry=status is None)

    def sftp(self) -> NoReturn:
        raise SourceError("a container has no SFTP")

    def close(self) -> None:
        for child in self._children:
            child.close()


def _refusal_of_cluster(pod: Container, complaint: str) -> SourceError | None:
    """What can be wrong only in Kubernetes."""
    name = pod.name
    options = f" -n {pod.namespace}" if pod.namespace else ""
    if found := _NOT_FOUND.search(complaint):
        if found[1] == "namespaces":
            return SourceError(f"There is no namespace {found[2]}; `kubectl get namespaces` lists them.")
        if found[2] != name:  # the server calls the node a pod here
            return SourceError(
                f"The node of the pod {name}, {found[2]}, has left the cluster; `kubectl get nodes` lists the rest.",
                retry=True,
            )
    describe = f"`kubectl describe pod {name}{options}` says why"
    if "does not have a host assigned" in complaint:
        return SourceError(f"The pod {name} is waiting for a node; {describe}.", retry=True)
    if found := _NOT_STARTED.search(complaint):  # the pod's other containers may be running
        return SourceError(f"The container {found[1]} of the pod {name} is not running; {describe}.", retry=True)
    if _NO_KUBELET.search(complaint):
        return SourceError(
            f"The cluster cannot reach the node of the pod {name}; `kubectl get pod {name}{options} -o wide` names it.",
            retry=True,
        )
    if _LOGGED_OUT.search(complaint):
        return SourceError("The cluster does not accept kubectl's credentials; log in again.")
    return None
