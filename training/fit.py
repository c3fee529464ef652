"""Fit the judge's weights again, and print what each threshold would do on turns that they had not seen.

python -m training.fit [DATA] [--semantic] [--without SOURCE --out FILE]
"""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

from benchmarks.judgement import corpora
from reorient.judge import LABELS, Relations
from reorient.judge.learned import LearnedJudge
from reorient.judge.weights import SHIPPED, Weights
from training import first_stage, probe, second_stage, sources
from training.encoder_stage import fit_encoder_weights
from training.second_stage import Examples
from training.spliced import spliced_chats

_THRESHOLDS = (0.65, 0.7, 0.725, 0.75, 0.775, 0.8, 0.81, 0.825, 0.85, 0.875, 0.9)
_DONE_THRESHOLDS = (0.001, 0.002, 0.003, 0.005, 0.01, 0.02, 0.05)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=corpora.DATA)
    parser.add_argument("--semantic", action="store_true", help="also fit the semantic extra's weights")
    parser.add_argument("--without", action="append", default=[], metavar="SOURCE", help="leave a source out")
    parser.add_argument(
        "--out", type=Path, default=SHIPPED, help="an .npz file; by default the one that ships"
    )
    options = parser.parse_args()
    if not options.data.is_dir():
        sys.exit(f"The public data sets are not in {options.data}.")
    if options.without and options.out == SHIPPED:
        sys.exit("--without needs --out, so that the weights that ship stay whole.")
    chats = sources.fitting_chats(options.data)
    if unknown := set(options.without) - {chat.source for chat in chats}:
        sys.exit(f"No such source: {', '.join(sorted(unknown))}.")
    chats = [chat for chat in chats if chat.source not in options.without]
    chats = [*chats, *spliced_chats(chats)]

    models = first_stage.fit_ngram_models(chats)
    examples = second_stage.read_examples(chats, models)
    networks = [second_stage.fit_networks(examples, name) for name in second_stage.SHAPES]
    Weights(first_stage.averaged(models), *map(second_stage.averaged, networks)).save(options.out)
    folds = [Weights(*parts) for parts in zip(models, *networks, strict=True)]
    print_cross_validation(examples, folds)
    print_done_table(examples, folds)
    if options.out == SHIPPED:
        rows = probe.probe(LearnedJudge(Weights.load(SHIPPED)))
        probe.EXPECTED.write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n")
        if options.semantic:
            fit_encoder_weights(examples, folds)


def print_cross_validation(examples: Examples, folds: Sequence[Weights]) -> None:
    """The default thresholds are chosen from this table, never from the test chats."""
    pairs = zip(examples.folds[examples.is_real], examples.inputs[examples.is_real], strict=True)
    probabilities = softmax([folds[fold].relation.logits(inputs) for fold, inputs in pairs], axis=1)
    letters = np.array(list(LABELS))[examples.targets["relation"][examples.is_real]]
    turns = [Relations(*row) for row in probabilities]
    restart = np.array([turn.restart for turn in turns]) * ~examples.is_resent[examples.is_real]
    restate = np.array([turn.restate * turn.may_build for turn in turns])
    fresh, finished, needed = (np.isin(letters, list(group)) for group in ("AR", "FNG", "EFG"))
    print(f"{len(letters):,} real turns, cross-validated\n")
    print("| Threshold | As `recap`: caught | finished restated | As `consolidate`: right | reply missing |")
    print("|---|---|---|---|---|")
    for threshold in _THRESHOLDS:
        recaps, restarts = restate >= threshold, restart >= threshold
        shares = recaps[fresh], recaps[finished], fresh[restarts], restarts[needed]
        print(f"| {threshold} | " + " | ".join(f"{each.mean():.1%}" for each in shares) + " |")


def print_done_table(examples: Examples, folds: Sequence[Weights]) -> None:
    pairs = zip(examples.folds, examples.inputs, strict=True)
    done = expit([folds[fold].done.logits(inputs).item() for fold, inputs in pairs])
    is_done = examples.targets["done"] == 1
    adds = examples.targets["relation"] == LABELS.index("A")
    print("\n| `done` threshold | Reports found | Real additions taken for one | Other additions |")
    print("|---|---|---|---|")
    for threshold in _DONE_THRESHOLDS:
        groups = is_done, adds & examples.is_real, adds & ~examples.is_real
        print(
            f"| {threshold} | "
            + " | ".join(f"{(done[each] >= threshold).mean():.1%}" for each in groups)
            + " |"
        )


if __name__ == "__main__":
    main()
