"""maturin's build backend, with the native executables added to the wheel.

Run as a script it only stages them, for a `maturin build` that follows.
"""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin
from maturin import (
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
)

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

Settings = Mapping[str, Any] | None

ROOT = Path(__file__).resolve().parent.parent
SCRIPTS = ROOT / "packaging" / "wheel-data" / "scripts"
# The module is named for its features alone: maturin then finds every dependency already compiled.
PACKAGES = ["pr-tracker-cli", "pr-tracker-py"]
PROFILE = os.environ.get("PR_TRACKER_CARGO_PROFILE") or "release"
CARGO = os.environ.get("CARGO") or "cargo"

# Or maturin would download a toolchain for itself, and the executables would still have none.
os.environ["MATURIN_NO_INSTALL_RUST"] = "1"
os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    _stage_executables()
    return str(maturin.build_wheel(wheel_directory, _with_profile(config_settings), metadata_directory))


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    _stage_executables()
    return str(maturin.build_editable(wheel_directory, _with_profile(config_settings), metadata_directory))


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    _prepare()
    return str(maturin.build_sdist(sdist_directory, config_settings))


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Settings = None) -> str:
    _prepare()
    return str(maturin.prepare_metadata_for_build_wheel(metadata_directory, config_settings))


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def _prepare() -> None:
    if shutil.which(CARGO) is None:
        raise SystemExit("pr-tracker: cannot find cargo; install Rust from https://rustup.rs and try again")
    # maturin refuses to start without the data folder.
    shutil.rmtree(SCRIPTS, ignore_errors=True)
    SCRIPTS.mkdir(parents=True)


def _stage_executables() -> None:
    _prepare()
    command = [CARGO, "build", "--locked", "--bins", f"--profile={PROFILE}", "--message-format=json-render-diagnostics"]
    command += [f"--package={name}" for name in PACKAGES]
    cargo = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=False)
    if cargo.returncode != 0:
        raise SystemExit("pr-tracker: cargo could not build it, for the reason above")
    for line in cargo.stdout.splitlines():
        if line.startswith(b"{") and (executable := json.loads(line).get("executable")):
            shutil.copy(executable, SCRIPTS)


def _with_profile(config_settings: Settings) -> Settings:
    arguments = list(maturin.get_maturin_pep517_args(config_settings))
    if not any(argument.startswith(("--profile", "--release")) for argument in arguments):
        arguments += ["--profile", PROFILE]
    return {**(config_settings or {}), "maturin.build-args": shlex.join(arguments)}


if __name__ == "__main__":
    _stage_executables()
