"""The `semantic` extra: a multilingual sentence encoder helps to judge relations and drift."""

import math
import threading
from collections import OrderedDict
from collections.abc import Sequence
from functools import cache
from typing import Any

from reorient.errors import SettingsError, require_extra
from reorient.ledger.linear import Features, bucket, load_model, softmax
from reorient.ledger.relations import Setting, guess_from_words
from reorient.ledger.utterance import Utterance
from reorient.ledger.words import split_sentences

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LABELS = ("adds", "refers", "switches")

_CACHED_TEXTS = 20_000
_TURN_CHARS = 300
_REPLY_CHARS = 160
_SENTENCES_READ = 12
_FOREIGN_DOUBT = 1.0
"""Taken from the score of "adds" where no English cue could have caught a reference."""


class Meaning:
    def __init__(self, encoder: Any) -> None:
        self._encoder = encoder
        self._vectors: OrderedDict[str, Any] = OrderedDict()
        self._lock = threading.Lock()

    def encode(self, texts: Sequence[str]) -> list[Any]:
        """Unit vectors. Each text is encoded alone, since padding in a batch would move the last digits."""
        with self._lock:
            return [self._vector(text[:_TURN_CHARS]) for text in texts]

    def _vector(self, text: str) -> Any:
        if text not in self._vectors:
            clean = text.encode("utf-8", "replace").decode()
            self._vectors[text] = self._encoder.encode(
                clean, normalize_embeddings=True, show_progress_bar=False
            )
            if len(self._vectors) > _CACHED_TEXTS:
                self._vectors.popitem(last=False)
        self._vectors.move_to_end(text)
        return self._vectors[text]

    def features(self, said: Utterance, setting: Setting) -> tuple[Features, Any]:
        """Shapes that mean the same in any language, and the turn's vector."""
        texts = [said.text, setting.heard.text[:_REPLY_CHARS], *(earlier.text for earlier in setting.earlier)]
        turn, reply, *earlier = self.encode(texts)
        to_task = bucket(max(float(turn @ vector) for vector in earlier), 0.1, 0.2, 0.3, 0.45, 0.6)
        to_reply = bucket(float(turn @ reply), 0.1, 0.2, 0.3, 0.45, 0.6)
        asks = "?" in said.text or "？" in said.text
        shape = [
            f"asks {asks} task {to_task}",
            f"asks {asks} reply {to_reply}",
            f"asks {asks} size {bucket(len(said.text), 15, 30, 60, 120)}",
            f"numbers {bool(said.numbers)} task {to_task}",
            f"after {bucket(len(setting.earlier), 2, 3, 4)}",
        ]
        return {"shape": shape}, turn

    def guess(self, said: Utterance, setting: Setting) -> dict[str, float]:
        model = load_model("relation_meaning")
        features, vector = self.features(said, setting)
        by_shape = model.scores(features)
        scores = {label: by_shape[label] + float(vector @ model.vector(label)) for label in LABELS}
        if said.english is False:
            return softmax({**scores, "adds": scores["adds"] - _FOREIGN_DOUBT})
        by_words = guess_from_words(said, setting)
        return softmax({label: 0.6 * (scores[label] + math.log(by_words[label] + 1e-9)) for label in LABELS})

    def echo(self, requirement: str, reply: str) -> float:
        """How close the reply's nearest sentence comes to the requirement."""
        wanted, *sentences = self.encode([requirement, *split_sentences(reply)[:_SENTENCES_READ]])
        return max((float(wanted @ sentence) for sentence in sentences), default=0.0)


@cache
def load_meaning() -> Meaning:
    require_extra("semantic", "sentence_transformers")
    from sentence_transformers import SentenceTransformer

    try:
        return Meaning(SentenceTransformer(ENCODER, device="cpu"))
    except OSError as error:
        raise SettingsError(
            f"`semantic` needs the model {ENCODER}, which could not be loaded: {error}"
        ) from error
