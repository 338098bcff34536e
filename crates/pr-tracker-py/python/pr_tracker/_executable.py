"""Finding the `pr-tracker` that was installed with this package."""

import functools
import os
import sys


@functools.cache
def packaged_executable() -> str | None:
    """Looks where installers put scripts. `importlib.metadata` would know, but takes longer than a hook should."""
    site_packages = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    folders = [
        os.path.join(site_packages, "bin"),  # pip install --target
        os.path.join(site_packages, "..", "..", "..", "bin"),  # PREFIX/lib/python3.N/site-packages
        os.path.join(sys.prefix, "bin"),  # an editable install
    ]
    paths = (os.path.normpath(os.path.join(folder, "pr-tracker")) for folder in folders)
    return next((path for path in paths if os.access(path, os.X_OK)), None)
