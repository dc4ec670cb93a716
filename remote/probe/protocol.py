"""The constants that client and probe share. The client loads the rest of the probe only to run one itself."""

import struct

LENGTHS = struct.Struct("!II")
"""A frame on a pipe begins with the lengths of its JSON and of its raw bytes."""
BEAT = 3.0
"""The seconds between two heartbeats."""
FOLDER = 0
"""On a log host, the site that is the folder itself."""
