"""Builds Bookwheel, and installs each pinned peer under target/tools when it is first needed."""

import functools
import shutil
import subprocess
import sys
from pathlib import Path

from stdio import Command, Fault

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / "target/tools"


def release_binary() -> Path:
    _run(["cargo", "build", "--release", "--locked", "-p", "bookwheel"])
    return ROOT / "target/release/bookwheel"


@functools.cache
def node() -> Path:
    return Path(subprocess.check_output([ROOT / ".ci/node"], text=True).strip()) / "node"


def npm_package(package: str, version: str) -> Path:
    """Gives the package's folder."""
    prefix = TOOLS / f"{Path(package).name}-{version}"
    # npm writes the lock file last, so an install that was cut short is done again.
    if not (prefix / "package-lock.json").exists():
        npm: Command = [node(), node().with_name("npm"), "install", "--prefix", prefix]
        _run(
            [
                *npm,
                "--no-audit",
                "--no-fund",
                "--ignore-scripts",
                f"{package}@{version}",
            ]
        )
    return prefix / "node_modules" / package


def python_programs(package: str, version: str, *more: str, without: str = "") -> Path:
    """Gives the folder of an environment's programs. It holds `more` packages, and lacks one."""
    environment = TOOLS / f"{package}-{version}"
    if not (finished := environment / "finished").exists():
        pip = environment / "bin/pip"
        _run([_python_3_12(), "-m", "venv", environment])
        _run([pip, "install", "--quiet", f"{package}=={version}", *more])
        if without:
            _run([pip, "uninstall", "--quiet", "--yes", without])
        finished.touch()
    return environment / "bin"


def _python_3_12() -> Path:
    prefix = TOOLS / "python-3.12"
    python = prefix / "bin/python"
    if not python.exists():
        if not shutil.which("micromamba"):
            raise Fault("micromamba is needed, to fetch Python 3.12")
        create: Command = ["micromamba", "create", "--yes", "--prefix", prefix]
        _run([*create, "--channel", "conda-forge", "python=3.12"])
    return python


def _run(command: Command) -> None:
    subprocess.run(command, cwd=ROOT, check=True, stdout=sys.stderr)
