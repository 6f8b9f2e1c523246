"""The labels that a pipeline chooses from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from syntagma.core.arrays import Doubles, Ints, group_of, offsets_at
from syntagma.core.entities import legal_moves
from syntagma.core.strings import Strings


@dataclass(frozen=True, eq=False)
class Labels:
    tags: list[str]  # UPOS, XPOS and FEATS with tabs between; sorted, so that each UPOS is one run
    relations: list[str]  # all but `root`, which follows from the tree
    entity_types: list[str]

    @cached_property
    def tag_columns(self) -> list[Strings]:
        """The UPOS, XPOS and FEATS of each tag."""
        return [Strings.of(column) for column in zip(*(tag.split("\t") for tag in self.tags), strict=True)]

    @cached_property
    def tag_cells(self) -> dict[str, Strings]:
        """The `tag_columns` by their fields' names. Here and in the other cells, row -1 is for no label."""
        named = zip(("upos", "xpos", "feats"), self.tag_columns, strict=True)
        return {name: Strings.of([*column, "_"]) for name, column in named}

    @cached_property
    def used_cells(self) -> dict[str, Strings]:
        """Those of `tag_cells` in which the treebank had any value."""
        return {name: cells for name, cells in self.tag_cells.items() if set(cells) != {"_"}}

    @cached_property
    def upos_offsets(self) -> Ints:
        """The offsets of each UPOS among the tags."""
        hashes = self.tag_columns[0].hashes()
        return offsets_at(np.append(True, hashes[1:] != hashes[:-1]))

    @cached_property
    def upos_of(self) -> Ints:
        """The number of each tag's UPOS."""
        return group_of(self.upos_offsets)

    @cached_property
    def deprels(self) -> Strings:
        """The cells of the relations, and then of `root`."""
        return Strings.of([*self.relations, "root", "_"])

    @cached_property
    def entity_tags(self) -> list[str]:
        """The network's entity tags, in the BILOU scheme."""
        return ["O", *(f"{place}-{name}" for name in self.entity_types for place in "BILU")]

    @cached_property
    def entity_moves(self) -> tuple[Doubles, Doubles, Doubles]:
        """Which entity tags may start a sentence, follow each other, and end a sentence."""
        return legal_moves(self.entity_tags)

    @cached_property
    def entity_cells(self) -> list[str]:
        """How each entity tag is written in MISC, in the IOB2 scheme."""
        return ["", *(f"NER={place}-{name}" for name in self.entity_types for place in "BIIB"), ""]

    @cached_property
    def misc_cells(self) -> Strings:
        """Row 2t is MISC for entity tag t; row 2t + 1 adds `SpaceAfter=No`."""
        pairs = ((cell or "_", f"{cell}|SpaceAfter=No".lstrip("|")) for cell in self.entity_cells)
        return Strings.of(cell for pair in pairs for cell in pair)
