"""Every file under a folder."""

import os
import stat
import zlib
from typing import List, Set, Tuple

from .disk import Stat

MOST_FILES = 100000


class Tree:
    """Paths are relative to the top. Hidden files and folders are left out."""

    def __init__(self, top: str) -> None:
        self.files: List[Tuple[str, Stat]] = []
        self.empty_folders: List[str] = []
        self.unreadable: List[Tuple[str, str]] = []
        """Each with the reason. A folder's path ends in a slash."""
        self._top = top.rstrip("/") + "/"
        self._links: List[str] = []
        self._seen: Set[str] = set()
        self.complete = self._walk("")
        """False if there are more than MOST_FILES."""
        # Links come last, so that a folder with two names is read once, under its own.
        for link in self._links:
            leads_up = os.path.realpath(self._top).startswith(os.path.realpath(self._top + link).rstrip("/") + "/")
            files_before = len(self.files)
            if self.complete and not leads_up and not self._walk(link):
                del self.files[files_before:]
                self.unreadable.append((link, "it leads to more than {:,} files".format(MOST_FILES)))

    def _walk(self, start: str) -> bool:
        waiting = [start]
        while waiting and len(self.files) <= MOST_FILES:
            folder = waiting.pop()
            real = os.path.realpath(self._top + folder)
            if real not in self._seen:
                self._seen.add(real)
                waiting += reversed(self._list(folder))
        return len(self.files) <= MOST_FILES

    def _list(self, folder: str) -> List[str]:
        """Takes in a folder's files and links, and returns its subfolders."""
        try:
            names = sorted(name for name in os.listdir(self._top + folder) if not name.startswith("."))
        except OSError as error:
            self.unreadable.append((folder, error.strerror or str(error)))
            return []
        if not names:
            self.empty_folders.append(folder)
        subfolders = []
        for path in (folder + name for name in names):
            try:
                status = os.stat(self._top + path)
            except OSError as error:
                if os.path.islink(self._top + path):
                    self.unreadable.append((path, "it is a broken link"))
                elif not isinstance(error, FileNotFoundError):
                    self.unreadable.append((path, error.strerror or str(error)))
                continue
            if stat.S_ISREG(status.st_mode):
                self.files.append((path, Stat(status.st_ino, status.st_size, status.st_mtime)))
            elif stat.S_ISDIR(status.st_mode) and os.path.islink(self._top + path):
                self._links.append(path + "/")
            elif stat.S_ISDIR(status.st_mode):
                subfolders.append(path + "/")
        return subfolders


def folders_digest(top: str) -> bytes:
    """Changes when a subfolder gets its first file."""
    folders = {os.path.dirname(path) for path, status in Tree(top).files if status.size}
    return b"%d" % zlib.crc32(ascii(sorted(folders)).encode())
