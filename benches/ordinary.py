"""How many ordinary skills the sandbox runs to their end: python3 benches/ordinary.py FOLDER [--sample N]

FOLDER holds skills as PUBLISHER/SKILL/. Those with a script are ranked by the SHA-256 of that name, and
each 60 in turn are a sample. They run only in the sandbox, with its default limits.
"""

import argparse
import hashlib
import json
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from measure import binary, table

SIZE = 60
MOST_INCOMPLETE = 2
SCRIPTS = {".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".ps1"}


def sample(folder: Path, number: int) -> list[str]:
    skills = [skill for skill in folder.glob("*/*/") if any(file.suffix in SCRIPTS for file in skill.rglob("*"))]
    names = [skill.relative_to(folder).as_posix() for skill in skills]
    names.sort(key=lambda name: hashlib.sha256(name.encode()).digest())
    if number < 1 or len(names) < number * SIZE:
        raise SystemExit(f"{folder} has {len(names)} skills with scripts, so there is no sample {number}")
    return names[(number - 1) * SIZE : number * SIZE]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, default=1)
    parser.add_argument("--report", type=Path, help="keep the scan's JSON report here")
    arguments = parser.parse_args()
    scan: list[str | Path] = [binary(), "scan", "--sandbox", "--format", "json"]
    scan += sample(arguments.folder, arguments.sample)
    with tempfile.TemporaryDirectory() as scratch:
        env = os.environ | {"CLAW_INTEGRITY_HOME": f"{scratch}/state"}
        report = subprocess.run(scan, cwd=arguments.folder, env=env, stdout=subprocess.PIPE, check=False).stdout
    if arguments.report:
        arguments.report.write_bytes(report)
    skills = json.loads(report)["skills"]
    if not all(skill.get("sandbox") for skill in skills):
        raise SystemExit("no sandbox is available")

    # A run that did not finish is counted even where a static finding hides it behind `suspicious`.
    unfinished = [skill for skill in skills if skill["sandbox"]["status"] in ("timed_out", "failed")]
    decisions = Counter(skill["decision"] for skill in skills)
    counts = [len(skills), len(unfinished), decisions["incomplete"], MOST_INCOMPLETE, decisions["malicious"]]
    load = f"{os.getloadavg()[1] / (os.cpu_count() or 1):.1f}"
    table(["Skills", "Runs unfinished", "`incomplete`", "Target", "`malicious`", "Load a core"], [[*counts, load]])
    table(["Unfinished", "Reason"], ([skill["path"], skill["sandbox"]["reason"]] for skill in unfinished))


if __name__ == "__main__":
    main()
