#!/usr/bin/env python3
"""Set up what the tests need and run them. Arguments go to pytest; paths start at the checkout.

With --compiled, they run on a copy of the package whose engine is compiled, as in a wheel.
"""

import os
import shutil
import subprocess
import sys

from environment import ROOT, become, set_up

COPY = "build/compiled"


def use_compiled_copy(python: os.PathLike) -> None:
    shutil.rmtree(COPY, ignore_errors=True)
    if subprocess.call([python, "scripts/compile_engine.py", COPY]):
        sys.exit("The engine did not compile; the cause is above.")
    os.environ.update(PYTHONPATH=str(ROOT / COPY), PYTHONSAFEPATH="1", TESTS_ARE_COMPILED="1")


if __name__ == "__main__":
    python, arguments = set_up("dev"), sys.argv[1:]
    os.chdir(ROOT)
    if "--compiled" in arguments:
        arguments.remove("--compiled")
        arguments += ["-o", f"pythonpath={COPY} ."]
        use_compiled_copy(python)
    # A run says what it skipped, and so what to install.
    become(python, "-m", "pytest", "-ra", *arguments)
