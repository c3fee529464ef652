"""Copy the package into a folder, and compile the engine there with mypyc.

usage: python scripts/compile_engine.py FOLDER

The extensions hide the source beside them, so a checkout that is being edited must never get them.
"""

import os
import shutil
import sys
from pathlib import Path

from mypyc.build import mypycify
from setuptools import setup

PACKAGE = Path(__file__).resolve().parents[1] / "reorient"
# What runs for every message or turn. Compiling the proxy around it as well gains only 2%.
COMPILED = """
    conversation
    ledger/bookkeeper ledger/cues ledger/entries ledger/filing ledger/in_force ledger/language ledger/linear
    ledger/own_words ledger/phrases ledger/reading ledger/referents ledger/relations ledger/reply ledger/scene
    ledger/utterance ledger/words ledger/rules/finding ledger/rules/updating
    detectors/bloat detectors/drift detectors/lost_middle detectors/premature_answer detectors/repetition
    detectors/user_correction detectors/verbosity
    strategies/consolidate strategies/framing strategies/situation
    engine/choosing engine/fold engine/fold_cache engine/rendering engine/validator
""".split()
# Only the types of these matter, so the build needs none of our dependencies.
TYPED = ("conversation.py", "errors.py", "policy.py", "ledger", "detectors", "strategies", "engine")
FLAGS = ("--config-file=", "--follow-imports=skip", "--ignore-missing-imports")


def main(folder: Path) -> None:
    if (folder / PACKAGE.name).exists():
        sys.exit(f"{folder} has a {PACKAGE.name} in it already: name a new folder.")
    shutil.copytree(PACKAGE, folder / PACKAGE.name, ignore=shutil.ignore_patterns("__pycache__"))
    os.chdir(folder)
    extensions = mypycify(
        [*FLAGS, *(str(Path("reorient", name)) for name in TYPED)],
        only_compile_paths=[f"reorient/{name}.py" for name in COMPILED],
        group_name="reorient.compiled",
        opt_level="2",
        debug_level="0",
    )
    setup(packages=[], ext_modules=extensions, script_args=["--quiet", "build_ext", "--inplace"])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
