"""Adds the compiled engine to a wheel where it can be built. Without it, the same source runs as it is."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Not REORIENT_BUILD: names that start so are settings.
SWITCH = "BUILD_REORIENT"
TOOLS = ["mypy==2.5.0", "setuptools>=75"]


def wanted() -> str:
    """Either "compiled", which must succeed, "plain", or "auto"."""
    choice = os.environ.get(SWITCH, "").strip().lower() or "auto"
    if choice not in ("auto", "compiled", "plain"):
        raise ValueError(f"{SWITCH} must be auto, compiled or plain, not {choice!r}.")
    return "plain" if choice == "auto" and not can_compile() else choice


def can_compile() -> bool:
    """Only where the compiled engine is tested: Linux, and CPython with its global lock."""
    if sys.platform != "linux" or sys.implementation.name != "cpython":
        return False
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc")[0]
    has_headers = Path(sysconfig.get_path("include"), "Python.h").exists()
    return bool(shutil.which(compiler)) and has_headers and not sysconfig.get_config_var("Py_GIL_DISABLED")


class CompileEngine(BuildHookInterface):
    def dependencies(self) -> list[str]:
        return [] if wanted() == "plain" else TOOLS

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="reorient-build-")
        if version == "editable" or wanted() == "plain":
            return
        root, folder = Path(self.root), Path(self._scratch.name)
        if subprocess.call([sys.executable, root / "scripts" / "compile_engine.py", folder]):
            if wanted() == "compiled":
                raise RuntimeError("The engine did not compile; the cause is above.")
            self.app.display_warning("The engine did not compile, so this wheel runs it as plain Python.")
            return
        for extension in (folder / "reorient").rglob("*.so"):
            build_data["force_include"][str(extension)] = str(extension.relative_to(folder))
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
