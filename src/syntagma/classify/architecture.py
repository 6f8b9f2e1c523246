"""The shape of a network that classifies texts. It is plain data, so describing it needs no PyTorch.

>>> Architecture("cnn", dimensions=100, outputs=1, windows=(3, 5), filters=30).layers(8)[0]
Layer(name='convolution, window 3', input='6×300', output='6×30', parameters=9030)
"""

from dataclasses import dataclass
from typing import NamedTuple

from syntagma.core.errors import OptionError


class Layer(NamedTuple):
    """What one layer takes, gives and has to learn. A convolution's input is its unfolded windows."""

    name: str
    input: str
    output: str
    parameters: int


@dataclass(frozen=True)
class Architecture:
    """Word vectors pass through convolutions, an LSTM, both or neither, and are pooled into one vector."""

    method: str  # ffnn, cnn, rnn or cnn-rnn
    dimensions: int  # of a word's vector
    outputs: int  # one for each label, but for two labels a single sigmoid unit
    windows: tuple[int, ...] = ()  # of the parallel convolutions
    filters: int = 0  # in each convolution
    hidden: int = 0  # units of the feed-forward layer, or of each direction of the LSTM

    def __post_init__(self) -> None:
        sizes = {"dimensions": self.dimensions} | ({} if self.method == "cnn" else {"hidden": self.hidden})
        for name, size in (sizes | ({"filters": self.filters} if self.convolves else {})).items():
            if not 1 <= size <= 4096:
                raise OptionError(f"{name} is {size}. Give a number from 1 to 4096.")
        if self.convolves and not 0 < len(self.windows) == len(set(self.windows) & set(range(1, 101))):
            raise OptionError(f"the windows are {self.windows}. Give different sizes from 1 to 100.")

    @property
    def convolves(self) -> bool:
        return "cnn" in self.method

    @property
    def recurs(self) -> bool:
        return "rnn" in self.method

    @property
    def shortest(self) -> int:
        """The words to which a short text is padded."""
        return max(self.windows) if self.method == "cnn" else 1

    @property
    def word_width(self) -> int:
        """The size of a word's vector after any convolutions."""
        return self.filters * len(self.windows) if self.convolves else self.dimensions

    @property
    def text_width(self) -> int:
        """The size of the text's vector, from which the labels are scored."""
        return 2 * self.hidden if self.recurs else self.word_width if self.convolves else self.hidden

    def layers(self, words: int | None = None) -> list[Layer]:
        """List the layers after the embeddings, for a text of so many words, or else of n."""

        def rows(less: int = 0) -> str:
            return str(words - less) if words else f"(n−{less})" if less else "n"

        layers, width = [], self.word_width
        for window in self.windows:
            steps, size = rows(0 if self.recurs else window - 1), window * self.dimensions
            shapes = f"{steps}×{size}", f"{steps}×{self.filters}"
            layers.append(Layer(f"convolution, window {window}", *shapes, (size + 1) * self.filters))
        if self.method == "ffnn":
            layers.append(Layer("mean", f"{rows()}×{width}", f"{width}", 0))
            layers.append(Layer("hidden", f"{width}", f"{self.hidden}", (width + 1) * self.hidden))
        else:
            if self.recurs:  # two directions of four gates, each with two biases
                shapes = f"{rows()}×{width}", f"{rows()}×{self.text_width}"
                layers.append(Layer("LSTM, both ways", *shapes, 8 * self.hidden * (width + self.hidden + 2)))
            pooled = ", ".join(layer.output for layer in (layers[-1:] if self.recurs else layers))
            layers.append(Layer("max-pooling", pooled, f"{self.text_width}", 0))
        last, size = "sigmoid" if self.outputs == 1 else "softmax", self.text_width
        return [*layers, Layer(last, f"{size}", f"{self.outputs}", (size + 1) * self.outputs)]
