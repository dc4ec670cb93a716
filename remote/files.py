"""One host's saved logs."""

from condortop.remote.probe.saved import Saved as Saved
