"""Causal language models from Hugging Face, such as GPT-2. They need the extra `hub`."""

import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from syntagma.core.arrays import Doubles, sums
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.errors import OptionError, SyntagmaError, several
from syntagma.core.files import PathLike
from syntagma.formats.records import Column
from syntagma.generation import hub
from syntagma.generation.fine_tuning import fine_tune, read_texts
from syntagma.generation.transformer import Transformer
from syntagma.generation.windows import Windows
from syntagma.text.spaces import split_words
from syntagma.working.model import Step, Working

SHOWN = 60  # tokens in a working's table


class CausalModel:
    """A transformer that predicts each token from those before it."""

    kind = "causal"

    def __init__(self, transformer: Transformer, name: str | None) -> None:
        hub.speed_up(transformer.network)
        self._transformer, self.name = transformer, name

    @classmethod
    def load(cls, name: PathLike) -> Self:
        """Open a folder, or fetch a model by its name. Weights must be safetensors, and no code is run."""
        return cls(Transformer.of(*hub.open_network(name)), os.fspath(name))

    @classmethod
    def train(
        cls,
        texts: Iterable[str],
        titles: Iterable[str] | None = None,
        *,
        start: PathLike,
        epochs: int = 3,
        learning_rate: float = 1e-4,
        checkpoints: PathLike | None = None,
        seed: int = 0,
        threads: int | None = None,
        progress: bool = False,
    ) -> Self:
        """Fine-tune the model that `start` names. With titles, it learns to write a text for a title.

        Long training keeps its state in the folder `checkpoints`, and goes on from there.
        """
        bodies, heads = _paired(texts, titles)
        if epochs < 1 or not 0 < learning_rate < math.inf:
            cause = f"cannot train for {epochs} epochs at a rate of {learning_rate}"
            raise OptionError(f"{cause}. Give positive numbers.")
        transformer = Transformer.of(*hub.open_network(start))
        setattr(transformer.network.config, hub.KEY, {"titled": heads is not None})
        windows = Windows.of(transformer, bodies, heads)
        kept = Checkpoints(checkpoints)
        losses = fine_tune(transformer.network, windows, epochs, learning_rate, seed, threads, kept, progress)
        transformer.settings["training"] = {
            "start": Path(start).resolve().name if Path(start).is_dir() else os.fspath(start),
            "texts": len(bodies),
            "tokens": int(windows.offsets[-1]),
            "epochs": epochs,
            "learning_rate": learning_rate,
            "seed": seed,
            "losses": [round(loss, 4) for loss in losses],
        }
        return cls(transformer, None)

    @property
    def titled(self) -> bool:
        """Whether it was trained on titles and bodies, so that a prompt is a title."""
        return bool(self._transformer.settings.get("titled"))

    def predictor(self, threads: int | None = None) -> Transformer:
        """Return what `generate` and `rerank` search with."""
        return self._transformer.on(threads)

    def log_probabilities(self, sentences: Sequence[str], *, threads: int | None = None) -> Doubles:
        """Return each text's natural log probability, from the start token to the end token."""
        windows = Windows.of(self._transformer, list(several(sentences, "texts")))
        return sums(windows.logs(self.predictor(threads)), windows.offsets)

    def score(self, sentence: str) -> float:
        """Return a text's log10 probability."""
        return sum(value for value, _ in self.full_scores(sentence))

    def full_scores(self, sentence: str) -> list[tuple[float, str]]:
        """Return the log10 probability and the text of each token, and then of the end."""
        model = self._transformer
        tokens = np.append(model.encode([sentence])[0], model.end)
        logs = Windows.of(model, [sentence]).logs(model) / math.log(10)
        return [(value, model.decode(tokens[at : at + 1])) for at, value in enumerate(logs.tolist())]

    def evaluate(
        self,
        texts: PathLike | Iterable[str],
        titles: Iterable[str] | None = None,
        *,
        text: Column | Sequence[Column] | None = None,
        threads: int | None = None,
    ) -> dict[str, Any]:
        """Return the perplexity of some texts, or of a file's. A model of titles and bodies is told titles.

        Unlike `perplexity`, which is per token, `word_perplexity` does not depend on the tokenizer.
        """
        if isinstance(texts, str | os.PathLike):
            texts, titles = read_texts(texts, text=text)
        bodies, heads = _paired(texts, titles)
        logs = Windows.of(self._transformer, bodies, heads if self.titled else None).logs(
            self.predictor(threads)
        )
        words = sum(len(split_words(body)) for body in bodies)
        return {
            "texts": len(bodies),
            "words": words,
            "tokens": len(logs),
            "log10_probability": float(logs.sum()) / math.log(10),
            "perplexity": math.exp(-logs.mean()),
            "word_perplexity": math.exp(min(-logs.sum() / (words + len(bodies)), 700)),
        }

    def explain(self, sentence: str) -> Working:
        """Show what each token adds to the text's log10 probability."""
        parts = [(f'"{token}"', value) for value, token in self.full_scores(sentence.removesuffix("\n"))]
        score = sum(value for _, value in parts)
        shown = sorted(sorted(range(len(parts)), key=lambda at: parts[at][1])[:SHOWN])
        step = Step(
            "Tokens",
            "Each token's probability, given all those before it.",
            ("token", "place", "probability", "log10"),
            [(parts[at][0], at + 1, 10 ** parts[at][1], parts[at][1]) for at in shown],
            {"log10 probability": score, "perplexity": 10 ** (-score / len(parts))},
            f"Only the {SHOWN} least likely of the {len(parts):,} tokens are listed." * (len(parts) > SHOWN),
        )
        title, answer = f"Causal language model: {sentence.strip()[:200]}", f"log10 probability {score:.4f}"
        conventions = ["The text follows the model's start token, and its end token is counted."]
        return Working(title, answer, score, parts, [step], conventions=conventions)

    def info(self) -> dict[str, Any]:
        """Describe the model, and how it was fine-tuned."""
        model = self._transformer
        return {
            "kind": self.kind,
            "architecture": model.network.config.model_type,
            "parameters": model.network.num_parameters(),
            "vocabulary": model.size,
            "context": model.context,
            "titled": False,
            **model.settings,
        }

    def save(self, path: PathLike) -> None:
        """Write a folder that `syntagma.load` and transformers both open."""
        model = self._transformer
        setattr(model.network.config, hub.KEY, model.settings)
        hub.save_network(model.network, model.tokenizer, path)
        self.name = str(Path(path).resolve())

    def __reduce__(self) -> tuple[Any, ...]:
        if self.name is None:
            raise SyntagmaError("another process opens a causal model from its folder. Save it first.")
        return type(self).load, (self.name,)


def _paired(texts: Iterable[str], titles: Iterable[str] | None) -> tuple[list[str], list[str] | None]:
    bodies, heads = list(texts), None if titles is None else list(titles)
    if isinstance(texts, str) or not bodies:
        raise SyntagmaError("there is no list of texts. Give at least one, in a list.")
    if heads is not None and len(heads) != len(bodies):
        raise SyntagmaError(f"there are {len(heads)} titles for {len(bodies)} texts. Give one for each.")
    return bodies, heads
