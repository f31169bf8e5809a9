"""Set up .venv with all that a task needs, and run it. Only Python 3.11+ and Rust need be there.

python dev.py replicate    rerun both papers' studies
python dev.py test         run the Rust and Python tests; further arguments go to pytest
python dev.py bench        run both races with NumPy here; further arguments go to benches.race
python dev.py lint         check formatting, lints, imports and types
python dev.py docs         build the manual as a site, in site/html; `docs serve` shows it
python dev.py sdist        install from the source distribution, elsewhere, and try it
python dev.py oldest       run the Python tests on the oldest dependencies that we declare
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
BIN = "Scripts" if os.name == "nt" else "bin"
PYTHON = ROOT / ".venv" / BIN / "python"


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    if status := subprocess.call(command, cwd=cwd):
        sys.exit(status)


def module(*command: str | Path) -> None:
    run(PYTHON, "-m", *command)


def set_up(group: str | None = None) -> None:
    if not (ROOT / ".venv" / "pyvenv.cfg").exists():
        venv.create(ROOT / ".venv", with_pip=True)
    os.environ |= {"VIRTUAL_ENV": str(ROOT / ".venv"), "PYO3_PYTHON": str(PYTHON)}
    os.environ["PATH"] = f"{PYTHON.parent}{os.pathsep}{os.environ['PATH']}"
    print("Installing and building. The first time takes a few minutes.", file=sys.stderr)
    module("pip", "install", "--quiet", "pip>=25.1", "maturin>=1.9,<2")
    wanted = ["--editable", ".[all]", "--group", group] if group else ["--editable", "."]
    module("pip", "install", "--quiet", "--no-build-isolation", *wanted)


def replicate(*arguments: str) -> None:
    set_up()
    module("itemkey", "replicate", *arguments)


def test(*arguments: str) -> None:
    set_up("test")
    run("cargo", "test", "--quiet", "--workspace", "--exclude", "itemkey-bindings", "--lib")
    # The examples use the library that was just built, which takes minutes to compile for tests.
    run("cargo", "test", "--quiet", "--workspace", "--doc", "--release")
    module("pytest", "--quiet", "--numprocesses", "logical", "--dist", "worksteal", *arguments)


def bench(*arguments: str) -> None:
    set_up("bench")
    module("benches.race", *arguments)


def lint() -> None:
    set_up("lint")
    run("cargo", "fmt", "--all", "--check")
    run("cargo", "clippy", "--quiet", "--workspace", "--all-targets", "--", "-D", "warnings")
    module("ruff", "format", "--check")
    module("ruff", "check")
    run(PYTHON.with_name("lint-imports"), "--no-cache", "--no-logo")
    module("mypy")
    module("mypy.stubtest", "--mypy-config-file", "pyproject.toml", "itemkey._core")


def docs(*arguments: str) -> None:
    set_up("docs")
    module("docs.build", *arguments)


def sdist() -> None:
    set_up()
    # The dependencies' compiled code is reused. Ours is built from the archive.
    os.environ["CARGO_TARGET_DIR"] = str(ROOT / "target")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        module("maturin", "sdist", "--out", folder)
        venv.create(folder / "env", with_pip=True)
        python = folder / "env" / BIN / "python"
        run(python, "-m", "pip", "install", "--quiet", *folder.glob("*.tar.gz"), cwd=folder)
        run(python, "-m", "itemkey", "replicate", cwd=folder)
        run(python, ROOT / "tests" / "examples.py", ROOT / "README.md", cwd=folder)


def oldest() -> None:
    set_up()
    module("pip", "install", "--quiet", "uv")
    with tempfile.TemporaryDirectory() as folder:
        python = Path(folder) / BIN / "python"
        venv.create(folder)
        install: list[str | Path] = ["uv", "pip", "install", "--quiet", "--python", python]
        module(*install, "--resolution", "lowest-direct", "--editable", ".[all]")
        module(*install, "--group", "test")
        # Old libraries warn of changes that the newest, which the other tasks use, have made.
        quiet = ["-W", "ignore::DeprecationWarning", "-W", "ignore::FutureWarning"]
        run(python, "-m", "pytest", "--quiet", *quiet)


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (replicate, test, bench, lint, docs, sdist, oldest)}
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    tasks[sys.argv[1]](*sys.argv[2:])
