"""The job of `syntagma tag`."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from syntagma.core.arrays import grouped
from syntagma.core.errors import OptionError
from syntagma.core.files import PathLike
from syntagma.core.strings import Strings
from syntagma.corpora.lines import SentenceJob, Sentences, cut
from syntagma.formats.taggings import format_columns
from syntagma.tagging.constraints import Lexicon
from syntagma.tagging.results import ImpossibleSentence
from syntagma.tagging.tagger import Tagger
from syntagma.text.words import Words


@dataclass(frozen=True, eq=False)
class TagJob(SentenceJob):
    """Tags sentences. The settings are the command's."""

    model: Tagger
    _: KW_ONLY
    format: Literal["tsv", "jsonl"] | None = None
    confidence: bool = False
    best: int | None = None
    beam: int | None = None
    lexicon: Lexicon | None = None

    def __post_init__(self) -> None:
        if self.best and (self.beam or self.confidence):
            raise OptionError(f"--{'beam' if self.beam else 'confidence'} does not apply with --best.")

    def style_for(self, paths: list[PathLike], output: PathLike) -> str:
        records = self.format == "jsonl" if self.format else self.writes_records(paths, output)
        return "jsonl" if records else "tags"

    def lines(self, sentences: Sentences) -> list[str]:
        words, model = sentences.words, self.model
        if self.best:
            lines = []
            for sentence, paths in zip(_lists(words), self._decode(model.rankings, sentences), strict=True):
                lines.append(f"# probabilities = {' '.join(f'{path.probability:.4g}' for path in paths)}")
                lines += [*map("\t".join, zip(sentence, *(path.tags for path in paths), strict=True)), ""]
            return cut("".join(f"{line}\n" for line in lines), sentences.edges, blank=True)
        if self.confidence:
            found = self._decode(model.taggings, sentences)
            cells = (f"{tag}\t{p:.4f}" for tags, ps, _ in found for tag, p in zip(tags, ps, strict=True))
            column = Strings.of(cells)
        else:
            column = Strings.of(model.labels)[self._decode(model.paths, sentences)]
        return cut(format_columns(words.offsets, words.column(), column), sentences.edges, blank=True)

    def fields(self, sentences: Sentences) -> dict[str, list[Any]]:
        fields: dict[str, list[Any]] = {"words": _lists(sentences.words)}
        if self.best:
            rankings = self._decode(self.model.rankings, sentences)
            return fields | {"paths": [[path._asdict() for path in paths] for paths in rankings]}
        found = self._decode(self.model.taggings, sentences)
        fields["tags"] = [each.tags for each in found]
        fields["confidences"] = [[round(p, 4) for p in each.confidences] for each in found]
        if self.model.scheme:
            fields["entities"] = [
                [entity._asdict() | {"confidence": round(entity.confidence, 4)} for entity in each.entities]
                for each in found
            ]
        return fields

    def _decode(self, method: Any, sentences: Sentences) -> Any:
        words = sentences.words
        try:
            return method(words, self.model.allow(words, self.lexicon), self.best or self.beam)
        except ImpossibleSentence as error:
            cause = f"the sentence is impossible: {error.cause}"
            raise sentences.error(error.sentence, cause, error.mend) from None


def _lists(words: Words) -> list[list[str]]:
    return grouped(list(words.column()), words.offsets)
