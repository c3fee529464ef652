"""The judge's weights, and the file that holds them: arrays alone, never a pickle."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reorient.errors import DataError
from reorient.judge.inputs import SCORES, NgramModels, Vector

SHIPPED = Path(__file__).with_name("weights.npz")
FORMAT_VERSION = 3

_NETWORKS = ("relation", "done", "corrects", "reply_kind")


@dataclass(frozen=True, slots=True)
class Network:
    """One hidden layer, from inputs to logits."""

    hidden: Vector
    hidden_bias: Vector
    output: Vector
    output_bias: Vector

    def logits(self, inputs: Vector) -> Vector:
        """For one row of inputs, or for many.

        Each row is multiplied on its own, or its last digits would depend on the rows beside it.
        """
        hidden = np.maximum(inputs[..., None, :] @ self.hidden + self.hidden_bias, 0)
        logits: Vector = (hidden @ self.output)[..., 0, :] + self.output_bias
        return logits


@dataclass(frozen=True, slots=True)
class Weights:
    ngrams: NgramModels
    relation: Network
    done: Network
    corrects: Network
    reply_kind: Network

    def save(self, path: Path) -> None:
        """The n-gram tables are kept as bytes, with a scale for each score."""
        arrays = {"version": np.array(FORMAT_VERSION), "rarity": np.frombuffer(self.ngrams.rarity, np.uint8)}
        for text, table in self.ngrams.tables.items():
            scale = np.abs(table[:-1]).max(axis=0) / 127 + 1e-9
            levels = np.round(table[:-1] / scale).astype(np.int8)
            arrays |= {f"{text}.levels": levels.T.copy(), f"{text}.scale": scale, f"{text}.bias": table[-1]}
        for name in _NETWORKS:
            arrays |= {
                f"{name}.{part.name}": getattr(getattr(self, name), part.name) for part in fields(Network)
            }
        np.savez_compressed(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Weights":
        with np.load(path, allow_pickle=False) as file:
            if file["version"] != FORMAT_VERSION:
                raise DataError(f"{path} holds weights of version {file['version']}, not {FORMAT_VERSION}.")
            tables = {
                text: _table(file[f"{text}.levels"], file[f"{text}.scale"], file[f"{text}.bias"])
                for text in SCORES
            }
            networks = [
                Network(*(file[f"{name}.{part.name}"] for part in fields(Network))) for name in _NETWORKS
            ]
            return cls(NgramModels(file["rarity"].tobytes(), tables), *networks)


def _table(levels: NDArray[np.int8], scale: Vector, bias: Vector) -> Vector:
    table = np.empty((levels.shape[1] + 1, len(bias)), np.float32)
    np.multiply(levels.T, scale, out=table[:-1])
    table[-1] = bias
    return table


@cache
def shipped_weights() -> Weights:
    return Weights.load(SHIPPED)
