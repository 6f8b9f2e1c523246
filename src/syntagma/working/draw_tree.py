"""Lay out a phrase tree: from the top down if it fits the page, and otherwise on its side, a word a line."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from syntagma.formats.brackets import Tree
from syntagma.working.drawing import SMALL, WIDTH, Box, Drawing, Line, measure

_LEVEL, _ROW, _BRANCH = 42, 22, 14  # from a phrase to its parts; and on its side, to the next word and part


@dataclass
class _Node:
    text: str
    parent: "_Node | None"
    is_word: bool = False
    children: "list[_Node]" = field(default_factory=list)
    x: float = 0
    y: float = 0

    @property
    def width(self) -> int:
        return measure(self.text) + 4 if self.is_word else measure(self.text, SMALL) + 10


def draw_tree(tree: Tree) -> Drawing:
    """Draw a tree of any depth."""
    nodes = list(_nodes(tree))
    leaves = [node for node in nodes if not node.children]
    widths = list(map(_room, leaves))
    drawing = _upright(nodes, leaves, widths) if sum(widths) <= WIDTH else _sideways(nodes, leaves)
    for node in nodes:
        if node.is_word:
            drawing.write(node.x, node.y, node.text)
        else:
            drawing.boxes.append(Box(node.x, node.y, node.width, 18, "blue", 0.2))
            drawing.write(node.x, node.y, node.text, SMALL)
    return drawing


def _nodes(tree: Tree) -> Iterator[_Node]:
    """Yield each phrase before its parts."""
    above: list[_Node] = []
    for item in tree.walk():
        if item is None:
            above.pop()
            continue
        parent = above[-1] if above else None
        node = _Node(item, parent, is_word=True) if isinstance(item, str) else _Node(item.label, parent)
        if parent:
            parent.children.append(node)
        if not node.is_word:
            above.append(node)
        yield node


def _room(node: _Node) -> int:
    """Return the width of a leaf and of the phrases that stand over it alone."""
    width = node.width
    while node.parent and len(node.parent.children) == 1:
        node = node.parent
        width = max(width, node.width)
    return width + 12


def _upright(nodes: list[_Node], leaves: list[_Node], widths: list[int]) -> Drawing:
    for leaf, width, right in zip(leaves, widths, accumulate(widths), strict=True):
        leaf.x = right - width / 2
    for node in nodes:
        node.y = node.parent.y + _LEVEL if node.parent else 11
    bottom = max(leaf.y for leaf in leaves)
    for node in reversed(nodes):
        if node.children:
            node.x = (node.children[0].x + node.children[-1].x) / 2
        elif node.is_word:
            node.y = bottom
    lines = [Line([(a.x, a.y + 9), (b.x, b.y - 10)]) for a in nodes for b in a.children]
    return Drawing(max(sum(widths), nodes[0].x + nodes[0].width / 2), bottom + 12, lines=lines)


def _sideways(nodes: list[_Node], leaves: list[_Node]) -> Drawing:
    for row, leaf in enumerate(leaves):
        leaf.y = row * _ROW + 12
    for node in reversed(nodes):
        node.y = node.children[0].y if node.children else node.y
    lines = []
    for node in nodes:
        left, parent = 0.0, node.parent
        if parent and parent.children[0] is node:
            left = parent.x + parent.width / 2 + _BRANCH
            lines.append(Line([(left - _BRANCH, node.y), (left, node.y)]))
        elif parent:  # later parts hang under the phrase, so that a tree that branches right stays narrow
            stem = parent.x - parent.width / 2 + 6
            left = stem + _BRANCH
            lines.append(Line([(stem, parent.y + 9), (stem, node.y), (left, node.y)]))
        node.x = left + node.width / 2
    return Drawing(max(leaf.x + leaf.width / 2 for leaf in leaves) + 2, len(leaves) * _ROW + 2, lines=lines)
