"""Cuts documents into the passages that the scanner scores: a sentence, or two in a row."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, diags  # type: ignore[import-untyped]

import features

MOST_TOKENS = 64
SENTENCE_END = re.compile(r"""(?<=[.!])["')*_]*\s+|(?<=\u3002)""")
BLOCK_START = re.compile(r"(?:[-*+]|\d+[.)]|#+|>)\s+|(?=[a-z_-]+:)")


@dataclass(frozen=True)
class Passages:
    sentences: list[str]
    parts: list[tuple[int, ...]]
    """The sentences of each passage."""
    source: NDArray[np.int64]
    """The number of the document that each passage is from."""
    weights: csr_matrix
    """How much each sentence counts in each passage."""
    features: csr_matrix
    """Of each sentence."""

    def rows(self, chosen: NDArray[np.bool_]) -> csr_matrix:
        return self.weights[chosen] @ self.features

    def scores(self, model: NDArray[np.float32]) -> NDArray[np.float32]:
        """The last number of a model is its bias."""
        return np.asarray(self.weights @ (self.features @ model[:-1]) + model[-1])

    def text(self, passage: int) -> str:
        return " ".join(self.sentences[sentence] for sentence in self.parts[passage])


def cut(documents: Iterable[str], fewest_tokens: int = 5, whole: bool = False) -> Passages:
    """With `whole`, each document is one passage."""
    numbers: dict[str, int] = {}
    found: dict[tuple[int, tuple[int, ...]], None] = {}
    for source, document in enumerate(documents):
        for paragraph in [document] if whole else paragraphs(document):
            own = [numbers.setdefault(it, len(numbers)) for it in SENTENCE_END.split(paragraph) if it]
            parts = [tuple(own)] if whole else [*zip(own), *itertools.pairwise(own)]
            found.update({(source, part): None for part in parts})
    present, lengths = features.present(list(numbers))
    sizes = [int(sum(lengths[sentence] for sentence in part)) for _, part in found]
    kept = [
        (key, size) for key, size in zip(found, sizes, strict=True) if fewest_tokens <= size <= MOST_TOKENS or whole
    ]
    parts = [part for (_, part), _ in kept]
    columns, starts = np.concatenate(parts), np.cumsum([0, *map(len, parts)])
    members = csr_matrix((np.ones(len(columns), np.float32), columns, starts), shape=(len(parts), len(numbers)))
    weights = (diags(features.scale(np.array([size for _, size in kept]))) @ members).tocsr()
    return Passages(list(numbers), parts, np.array([source for (source, _), _ in kept]), weights, present)


def paragraphs(markdown: str) -> Iterator[str]:
    """The prose outside code blocks. Each heading, item and table cell stands alone."""
    lines: list[str] = []
    is_fenced = False
    for line in [*map(str.strip, markdown.splitlines()), ""]:
        is_fence = line.startswith(("```", "~~~"))
        is_fenced ^= is_fence
        start = BLOCK_START.match(line)
        is_text = bool(line) and not is_fenced and not is_fence and not line.startswith(("|", "---"))
        if start or not is_text:
            yield " ".join(lines)
            lines = []
        if is_text:
            lines.append(line[start.end() if start else 0 :])
        if line.startswith("#"):
            yield " ".join(lines)
            lines = []
        if line.startswith("|") and not is_fenced:
            yield from line.split("|")
