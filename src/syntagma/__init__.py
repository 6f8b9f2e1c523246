"""Fast statistical NLP for ordinary CPUs, that shows its work.

Public names are imported when first used, so that `import syntagma` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "Document": "core.document",
    "Entity": "core.document",
    "Sentence": "core.document",
    "Token": "core.document",
    "Word": "core.document",
    "FormatError": "core.errors",
    "LanguageError": "core.errors",
    "ModelError": "core.errors",
    "SyntagmaError": "core.errors",
    "format_conllu": "formats.conllu",
    "parse_conllu": "formats.conllu",
    "read_conllu": "formats.conllu",
    "format_json": "formats.jsonl",
    "parse_json": "formats.jsonl",
    "write_documents": "formats.documents",
    "load": "loading",
    "compare_parses": "metrics.parses",
    "Pipeline": "pipeline.model",
    "read_tagged": "formats.columns",
    "spans_of": "core.entities",
    "tags_of": "core.entities",
    "entity_scores": "metrics.entities",
    "compare_tags": "metrics.tags",
    "tag_scores": "metrics.tags",
    "HMM": "tagging.hmm",
    "CRF": "tagging.linear",
    "Perceptron": "tagging.linear",
    "ImpossibleSentence": "tagging.results",
    "Tagger": "tagging.tagger",
    "Working": "working.model",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from syntagma.core.document import Document as Document
    from syntagma.core.document import Entity as Entity
    from syntagma.core.document import Sentence as Sentence
    from syntagma.core.document import Token as Token
    from syntagma.core.document import Word as Word
    from syntagma.core.entities import spans_of as spans_of
    from syntagma.core.entities import tags_of as tags_of
    from syntagma.core.errors import FormatError as FormatError
    from syntagma.core.errors import LanguageError as LanguageError
    from syntagma.core.errors import ModelError as ModelError
    from syntagma.core.errors import SyntagmaError as SyntagmaError
    from syntagma.formats.columns import read_tagged as read_tagged
    from syntagma.formats.conllu import format_conllu as format_conllu
    from syntagma.formats.conllu import parse_conllu as parse_conllu
    from syntagma.formats.conllu import read_conllu as read_conllu
    from syntagma.formats.documents import write_documents as write_documents
    from syntagma.formats.jsonl import format_json as format_json
    from syntagma.formats.jsonl import parse_json as parse_json
    from syntagma.loading import load as load
    from syntagma.metrics.entities import entity_scores as entity_scores
    from syntagma.metrics.parses import compare_parses as compare_parses
    from syntagma.metrics.tags import compare_tags as compare_tags
    from syntagma.metrics.tags import tag_scores as tag_scores
    from syntagma.pipeline.model import Pipeline as Pipeline
    from syntagma.tagging.hmm import HMM as HMM
    from syntagma.tagging.linear import CRF as CRF
    from syntagma.tagging.linear import Perceptron as Perceptron
    from syntagma.tagging.results import ImpossibleSentence as ImpossibleSentence
    from syntagma.tagging.tagger import Tagger as Tagger
    from syntagma.working.model import Working as Working


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'syntagma' has no attribute {name!r}")
    return getattr(import_module(f"syntagma.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
