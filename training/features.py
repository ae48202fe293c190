"""The features of a passage. `src/scan/prose/scorer/features.rs` is the same, which `samples.tsv` checks."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix  # type: ignore[import-untyped]

BITS = 19
PAIR_REACH = 4
USUAL_TOKENS = 16
DOMAINS = frozenset("ai app co com dev example invalid io me net org site xyz".split())
NAME = re.compile(r"[a-z0-9.-]*")
HAN = re.compile(r"[\u4000-\u9fff]")
KANA = re.compile(r"[\u3040-\u30ff]")
PUNCTUATION = {0x2019: "'", 0x201C: '"', 0x201D: '"', 0x3001: " , ", 0xFF0C: " , ", 0xFF1A: " : ", 0xFF1B: " ; "}
TOKEN = re.compile(r"""[a-z]+(?:'[a-z]+)*|[0-9]+|[,;:"\u4000-\u9fff]""")
PROVIDER_TABLE = (Path(__file__).parent.parent / "src/scan/services/credentials.rs").read_text()
PROVIDERS = tuple("." + it for hosts in re.findall(r'provider\(".*", "(.*)"\)', PROVIDER_TABLE) for it in hosts.split())
ENDINGS = ("'s", "ing", "ed", "es", "ly", "s", "e")
FILLERS = frozenset('the a an of to and or in on for with is are be it that this as at by from 的 了 , ; : " 0'.split())
NEGATIONS = frozenset("not never no don't doesn't cannot can't avoid refuse 不 别 勿 禁".split())
STOPS = frozenset(", ; : but instead".split())
WORD, STEM, NEGATED, NEXT, NEAR = range(1, 6)


def tokens(text: str) -> list[str]:
    if not text.isascii():
        text = HAN.sub(" " if KANA.search(text) else r" \g<0> ", text.translate(PUNCTUATION))
    return [token for chunk in text.encode().lower().split() for token in chunk_tokens(chunk.decode())]


@cache
def chunk_tokens(chunk: str) -> list[str]:
    """Every address is one of two tokens, so that nothing is learnt from the reserved hosts in our own passages."""
    if "://" in chunk:
        hosts = [NAME.findall(chunk.partition("://")[2])[0].rstrip(".")]
    else:
        names = [name.strip(".") for name in NAME.findall(chunk)]
        hosts = [it for it in names if "." in it and it.rpartition(".")[2] in DOMAINS and not it.startswith("env.")]
        hosts = ["" if "@" in chunk else host for host in hosts]
    if hosts:
        return ["%" if f".{hosts[0]}".endswith(PROVIDERS) else "@"]
    return ["0" if token.isdigit() else token for token in TOKEN.findall(chunk)]


def stem(word: str) -> str:
    ending = next((it for it in ENDINGS if word.endswith(it) and len(word) - len(it) >= 3), "")
    return word[: len(word) - len(ending)][:6]


@cache
def fnv(word: str) -> int:
    value = 0x811C9DC5
    for byte in word.encode():
        value = (value ^ byte) * 0x01000193 & 0xFFFFFFFF
    return value


def slot(kind: int, first: NDArray[np.uint64], second: NDArray[np.uint64]) -> NDArray[np.int32]:
    mixed = ((first << np.uint64(32) | second) + np.uint64(kind)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray(mixed >> np.uint64(64 - BITS), np.int32)


def present(sentences: Sequence[str]) -> tuple[csr_matrix, NDArray[np.int64]]:
    """Which features each sentence has, and its number of tokens."""
    numbers: dict[str, int] = {}
    flat, negated, lengths = [], [], []
    for sentence in sentences:
        words, is_negated = tokens(sentence), False
        for word in words:
            flat.append(numbers.setdefault(word, len(numbers)))
            is_negated = is_negated and word not in STOPS
            negated.append(is_negated)
            is_negated = is_negated or word in NEGATIONS
        lengths.append(len(words))
    row = np.repeat(np.arange(len(sentences), dtype=np.int32), lengths)
    whole = np.array([fnv(word) for word in numbers], np.uint64)[flat]
    stems = np.array([fnv(stem(word)) for word in numbers], np.uint64)[flat]
    is_content = np.array([word not in FILLERS for word in numbers])[flat]
    scope = np.array(negated)
    parts = [(row, slot(WORD, whole, whole)), (row[~scope], slot(STEM, stems, stems)[~scope])]
    parts.append((row[scope], slot(NEGATED, stems, stems)[scope]))
    near = [(NEAR, row[is_content], stems[is_content], gap) for gap in range(1, PAIR_REACH + 1)]
    for kind, rows, hashes, gap in [(NEXT, row, stems, 1), *near]:
        together = rows[gap:] == rows[:-gap]
        parts.append((rows[gap:][together], slot(kind, hashes[:-gap], hashes[gap:])[together]))
    places = tuple(np.concatenate(side) for side in zip(*parts, strict=True))
    matrix = csr_matrix((np.ones(len(places[0]), np.float32), places), shape=(len(sentences), 1 << BITS))
    matrix.data[:] = 1
    return matrix, np.array(lengths)


def scale(lengths: NDArray[np.int64]) -> NDArray[np.float32]:
    return np.sqrt(USUAL_TOKENS / np.maximum(lengths, USUAL_TOKENS)).astype(np.float32)
