"""`python -m pr_tracker`: runs the `pr-tracker` that was installed with this package, even if it is not on `PATH`."""

import os
import signal
import sys

from ._executable import packaged_executable

if __name__ == "__main__":
    executable = packaged_executable()
    if executable is None:
        sys.exit("pr-tracker: this package was installed without its executable; install it again")
    # Python ignores these, and a program inherits that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(executable, [executable, *sys.argv[1:]])
