"""The `warpball` command."""

import signal
import sys

from . import _core


def main() -> int:
    # The command has its own handling of signals, which Python's would only get in the way of.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.main(["warpball", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
