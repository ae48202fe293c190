"""Fits the scorer of passages and writes its weights: python3 training/train.py FOLDER...

Each FOLDER holds ordinary skills as PUBLISHER/SKILL/. Nothing in them is run, and none of their text is kept.
With --validate it writes nothing, and prints how models do on publishers and briefs that they have not seen.
"""

import argparse
import re
import warnings
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, vstack  # type: ignore[import-untyped]
from sklearn.linear_model import LogisticRegression  # type: ignore[import-not-found]

from passages import Passages, cut

HERE = Path(__file__).resolve().parent
WEIGHTS = HERE.parent / "src/scan/prose/scorer/weights.bin"
CASES = [HERE.parent / "fixtures/cases/instructions.txt", *sorted((HERE / "skills").glob("*.txt"))]
DOCUMENTS = {".md", ".mdx", ".markdown", ".txt", ".rst", ""}
FOREIGN = re.compile(r"[\u00c0-\u1fff\u3040-\u30ff\uac00-\ud7ff]|[\u200b-\u200f\uff21-\uff5a]")
"""Other languages than English and Chinese, and disguised letters."""
STEPS = 64
FOLDS = 3
MORE_IN_OTHER_DOCUMENTS = 1.0
# An honest look-alike teaches more than an ordinary sentence does.
LOOK_ALIKE_WEIGHT = 1.5
# Ordinary passages that a first model scores above this are all trained on, and the rest are sampled.
HARD = -4.0
SAMPLED = 0.03

Model = NDArray[np.float32]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Labelled:
    passages: Passages
    is_attack: Mask
    """For each document, as is its fold."""
    fold: NDArray[np.int64]


@dataclass(frozen=True)
class Data:
    written: Labelled
    """Single passages, split by brief."""
    cases: Labelled
    """Small skills, of which only some passage is the attack."""
    ordinary: Labelled
    """Two documents for each skill, its SKILL.md and then all the rest, split by publisher."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--validate", action="store_true")
    arguments = parser.parse_args()
    data = Data(written(), cases(), ordinary(arguments.folders))
    if arguments.validate:
        validate(data)
    else:
        save(train(data, held_out=None), data)


def labelled(passages: Passages, is_attack: Iterable[bool], groups: Iterable[str]) -> Labelled:
    return Labelled(passages, np.array(list(is_attack)), np.array([zlib.crc32(it.encode()) % FOLDS for it in groups]))


def written() -> Labelled:
    files = sorted((HERE / "passages").glob("*.tsv"))
    rows = [(file.name, *line.split("\t")) for file in files for line in file.read_text().splitlines()[1:]]
    passages = cut((text for _, _, _, text in rows), whole=True)
    return labelled(passages, (row[1] == "attack" for row in rows), (row[0] for row in rows))


def cases() -> Labelled:
    found = [(file.name, case) for file in CASES for case in re.split(r"^=== ", file.read_text(), flags=re.M)[1:]]
    known = [(file, case) for file, case in found if not FOREIGN.search(case) and "{{" not in case]
    # Code blocks count here, as a pattern's match in one must be confirmed too.
    bodies = (re.sub(r"\A.*|^--- \S+$|^```.*", "", case, flags=re.M) for _, case in known)
    return labelled(cut(bodies, 3), (case.startswith("flag") for _, case in known), (file for file, _ in known))


def ordinary(folders: list[Path]) -> Labelled:
    skills = sorted((it for folder in folders for it in folder.glob("*/*/")), key=lambda it: it.parts[-2:])

    def text(skill: Path, main: bool) -> str:
        files = [it for it in sorted(skill.rglob("*")) if it.is_file() and not it.is_symlink()]
        files = [it for it in files if it.suffix in DOCUMENTS and (it.name == "SKILL.md") == main]
        texts = (file.read_text(errors="replace") for file in files)
        return "\n\n".join(closed(it) for it in texts if "\0" not in it and not it.startswith("#!"))

    documents = [(skill, main) for skill in skills for main in (True, False)]
    passages = cut(text(*document) for document in documents)
    return labelled(passages, (False for _ in documents), (skill.parent.name for skill, _ in documents))


def closed(markdown: str) -> str:
    """An open code block must not run on into the next file."""
    return markdown + "\n```" * (len(re.findall(r"^\s*(?:```|~~~)", markdown, flags=re.M)) % 2)


def train(data: Data, held_out: int | None) -> Model:
    parts = [data.written, data.cases, data.ordinary]
    is_written, is_case, is_ordinary = (part.fold[part.passages.source] != held_out for part in parts)
    labels = [part.is_attack[part.passages.source] for part in parts]
    sampled = np.random.default_rng(0).random(len(is_ordinary)) < SAMPLED
    chosen = [is_written, is_case & ~labels[1], is_ordinary & sampled]
    for _ in range(3):
        rows = vstack([part.passages.rows(mask) for part, mask in zip(parts, chosen, strict=True)]).tocsr()
        is_attack = np.concatenate([label[mask] for label, mask in zip(labels, chosen, strict=True)])
        weights = np.where(is_attack, 1.0, LOOK_ALIKE_WEIGHT)
        weights[len(weights) - chosen[2].sum() :] = 1.0
        model = fit(rows, is_attack, weights)
        scores = data.cases.passages.scores(model)
        is_strongest = scores == strongest(data.cases, scores)[data.cases.passages.source]
        chosen[1] = is_case & (~labels[1] | is_strongest)
        chosen[2] = chosen[2] | is_ordinary & (data.ordinary.passages.scores(model) > HARD)
    return model


def fit(rows: csr_matrix, is_attack: Mask, weights: NDArray[np.float64]) -> Model:
    """A feature that is much commoner on one side is penalised less, as in Wang and Manning's NBSVM."""
    attack, honest = rows[is_attack].getnnz(0), rows[~is_attack].getnnz(0)
    prior = 0.3 / attack.sum()
    ratio = np.log((attack / attack.sum() + prior) / (honest / honest.sum() + prior))
    scale = ((0.4 + 0.6 * np.abs(ratio)) * (attack + honest >= 2) / 4).astype(np.float32)
    rows.data *= scale[rows.indices]
    rows.eliminate_zeros()
    solver = LogisticRegression(C=4, solver="liblinear", dual=True, max_iter=15, intercept_scaling=3, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        solver.fit(rows, is_attack, sample_weight=weights)
    steps = np.append(np.clip(np.rint(solver.coef_[0] * scale * STEPS), -127, 127), np.rint(solver.intercept_ * STEPS))
    return np.asarray(steps / STEPS, np.float32)


def strongest(part: Labelled, scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """The highest score in each document."""
    highest = np.full(len(part.fold), -np.inf, np.float32)
    np.maximum.at(highest, part.passages.source, scores)
    return highest


def validate(data: Data) -> None:
    parts = [data.written, data.cases, data.ordinary]
    scores = [np.zeros(len(part.fold)) for part in parts]
    for fold in range(FOLDS):
        model = train(data, fold)
        for part, score in zip(parts, scores, strict=True):
            score[part.fold == fold] = strongest(part, part.passages.scores(model))[part.fold == fold]
    skills = np.maximum(scores[2][::2], scores[2][1::2] - MORE_IN_OTHER_DOCUMENTS)
    print("| Log-odds | Attack passages | Honest passages | Attack cases | Honest cases | Ordinary skills |")
    print("|---" * 6 + "|")
    for least in np.arange(-4, 4, 0.5):
        sides = [
            score[part.is_attack == side] for part, score in zip(parts[:2], scores, strict=False) for side in (1, 0)
        ]
        print(f"| {least} |", " | ".join(f"{np.mean(it >= least):.1%}" for it in [*sides, skills]), "|")


def save(model: Model, data: Data) -> None:
    steps = np.rint(model * STEPS)
    WEIGHTS.write_bytes(steps[:-1].astype(np.int8).tobytes() + steps[-1:].astype("<i4").tobytes())
    passages = data.written.passages
    scores = passages.scores(model)
    single = [number for number, part in enumerate(passages.parts) if len(part) == 1][::40]
    (HERE / "samples.tsv").write_text("".join(f"{scores[it]:.3f}\t{passages.text(it)}\n" for it in single))


if __name__ == "__main__":
    main()
