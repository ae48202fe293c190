"""Static scanning against the cost of hashing: python3 benches/scan.py [CORPUS...]

Each CORPUS is a folder of ordinary skills, by default those of the OpenClaw in CLAW_INTEGRITY_TEST_OPENCLAW.
Nothing in it is run.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from measure import Cost, binary, measure, table

SCAN_EXITS = (0, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="*")
    corpora = parser.parse_args().corpora or [Path(os.environ["CLAW_INTEGRITY_TEST_OPENCLAW"], "skills")]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CLAW_INTEGRITY_HOME"] = f"{scratch}/state"
        for corpus in corpora:
            whole_corpus(binary(), corpus)
        typical_file(binary(), corpora[0], Path(scratch))


def scan(program: Path, folder: Path, runs: int = 5) -> Cost:
    return measure([program, "scan", folder, "--format", "json"], runs, exits=SCAN_EXITS)


def whole_corpus(program: Path, corpus: Path) -> None:
    floor = measure(["find", corpus, "-type", "f", "-exec", "openssl", "dgst", "-sha256", "{}", "+"])
    ours = scan(program, corpus)
    rows = [
        (name, f"{cost.cpu_s:.3f}", f"{cost.wall_s:.3f}", f"{cost.peak_mib:.0f}", f"{cost.cpu_s / floor.cpu_s:.1f}")
        for name, cost in [("`openssl dgst -sha256`", floor), ("`scan`", ours)]
    ]
    table([f"`{corpus.name}`", "CPU s", "Wall s", "Peak MiB", "CPU against hashing"], rows)

    output = subprocess.run([program, "scan", corpus, "--format", "json"], capture_output=True, check=False).stdout
    skills = json.loads(output)["skills"]
    flagged = [f"{skill['name']} ({skill['decision']})" for skill in skills if skill["decision"] != "safe"]
    table(["Skills", "Not safe", "Which"], [(len(skills), len(flagged), ", ".join(flagged) or "none")])


def typical_file(program: Path, corpus: Path, scratch: Path) -> None:
    """Scans the corpus's SKILL.md files alone, once and five times over, so that start-up cancels out."""
    texts = [path.read_bytes() for path in sorted(corpus.rglob("SKILL.md"))]
    once = scan(program, write_skills(scratch / "once", texts), runs=5)
    five = scan(program, write_skills(scratch / "five", texts * 5), runs=5)
    median = sorted(texts, key=len)[len(texts) // 2]
    alone = scan(program, write_skills(scratch / "alone", [median]))
    mean_kib = sum(map(len, texts)) / len(texts) / 1024
    added_ms = (five.cpu_s - once.cpu_s) / (4 * len(texts)) * 1000
    rows = [
        (f"One more SKILL.md (mean {mean_kib:.0f} KiB)", f"{added_ms:.2f}"),
        (f"The whole command on the median one ({len(median) / 1024:.0f} KiB)", f"{alone.cpu_s * 1000:.1f}"),
    ]
    table(["Single files", "CPU ms"], rows)


def write_skills(root: Path, texts: list[bytes]) -> Path:
    for index, text in enumerate(texts):
        (root / str(index)).mkdir(parents=True)
        (root / str(index) / "SKILL.md").write_bytes(text)
    return root


if __name__ == "__main__":
    main()
