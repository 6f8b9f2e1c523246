"""`syntagma tag`."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import syntagma
from syntagma.cli.common import Files, Output, Threads, Tokenize, Tokenizer, load_for, refuse_options, write
from syntagma.cli.sentences import map_sentences, tokenizer

if TYPE_CHECKING:
    from syntagma.tagging.constraints import Lexicon
    from syntagma.text.words import Words

LexiconFile = Annotated[
    str | None,
    typer.Option("--lexicon", metavar="FILE", help="Lines of a word and the only tags that it may take."),
]


def tag(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A trained tagger, or an HMM typed as TOML.")],
    files: Files = None,
    style: Annotated[
        Literal["tsv", "jsonl"],
        typer.Option("--format", help="A word a line, or a sentence a line with confidences and entities."),
    ] = "tsv",
    confidence: Annotated[
        bool, typer.Option("--confidence", help="Add a column of each tag's probability.")
    ] = False,
    best: Annotated[int | None, typer.Option(min=1, metavar="N", help="Give the N best paths.")] = None,
    beam: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Keep only N partial paths; 1 is greedy decoding.")
    ] = None,
    lexicon: LexiconFile = None,
    tokenize: Tokenize = False,
    pipeline: Tokenizer = None,
    threads: Threads = None,
    output: Output = "-",
) -> None:
    """Tag a sentence a line, writing each word, a tab and its tag, and a blank line after each sentence."""
    from syntagma.formats.lines import read_lexicon

    if best:
        refuse_options("with --best", beam=beam, confidence=confidence)
    tagger = load_for(model, "tag_many", "a tagger (for a pipeline, run `syntagma annotate`)")
    entries = read_lexicon(lexicon) if lexicon else None
    if best:
        job = partial(_paths, tagger, entries, best, style)
    elif style == "jsonl":
        job = partial(_records, tagger, entries, beam)
    else:
        job = partial(_columns, tagger, entries, beam, confidence)
    write(map_sentences(job, files, tokenizer(tokenize, pipeline), tagger.batch_words, threads), output)


def _columns(
    tagger: "syntagma.Tagger", lexicon: "Lexicon | None", beam: int | None, confidence: bool, words: "Words"
) -> str:
    from syntagma.core.strings import Strings
    from syntagma.formats.taggings import format_columns

    if confidence:
        results = tagger.taggings(words, tagger.allow(words, lexicon), beam)
        columns = [
            Strings.of(
                f"{tag}\t{p:.4f}" for tags, shares, _ in results for tag, p in zip(tags, shares, strict=True)
            )
        ]
    else:
        columns = [Strings.of(tagger.labels)[tagger.paths(words, tagger.allow(words, lexicon), beam)]]
    return format_columns(words.offsets, words.column(), *columns)


def _records(tagger: "syntagma.Tagger", lexicon: "Lexicon | None", beam: int | None, words: "Words") -> str:
    lines = []
    for sentence, result in zip(
        _sentences(words), tagger.taggings(words, tagger.allow(words, lexicon), beam), strict=True
    ):
        record: dict[str, Any] = {
            "words": sentence,
            "tags": result.tags,
            "confidences": [round(p, 4) for p in result.confidences],
        }
        if tagger.scheme:
            record["entities"] = [
                entity._asdict() | {"confidence": round(entity.confidence, 4)} for entity in result.entities
            ]
        lines.append(json.dumps(record, ensure_ascii=False) + "\n")
    return "".join(lines)


def _paths(tagger: "syntagma.Tagger", lexicon: "Lexicon | None", n: int, style: str, words: "Words") -> str:
    lines = []
    for sentence, paths in zip(
        _sentences(words), tagger.rankings(words, tagger.allow(words, lexicon), n), strict=True
    ):
        if style == "jsonl":
            lines.append(
                json.dumps(
                    {"words": sentence, "paths": [path._asdict() for path in paths]}, ensure_ascii=False
                )
            )
        else:
            lines.append(f"# probabilities = {' '.join(f'{path.probability:.4g}' for path in paths)}")
            lines += [*map("\t".join, zip(sentence, *(path.tags for path in paths), strict=True)), ""]
    return "".join(f"{line}\n" for line in lines)


def _sentences(words: "Words") -> Iterator[list[str]]:
    flat = list(words.column())
    return (flat[start:stop] for start, stop in pairwise(words.offsets.tolist()))
