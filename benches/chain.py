"""`manifest` and `verify` beside `openssl dgst -sha256` on the same files."""

import random
import subprocess
import tempfile
from pathlib import Path

from measure import Cost, binary, measure, table


def workspace(folder: Path, skills: int, files_each: int, file_bytes: int) -> list[Path]:
    generator = random.Random(1)
    for skill in range(skills):
        (folder / f"skills/s{skill}/data").mkdir(parents=True)
        (folder / f"skills/s{skill}/SKILL.md").write_text(f"---\nname: s{skill}\ndescription: Helps.\n---\nHelp.\n")
        for file in range(files_each - 1):
            (folder / f"skills/s{skill}/data/{file}.txt").write_text(generator.randbytes(file_bytes // 2).hex())
    return sorted(path for path in folder.rglob("*") if path.is_file())


def row(job: str, cost: Cost, floor: Cost) -> list[str]:
    times = [f"{cost.wall_s * 1000:.1f}", f"{cost.cpu_s * 1000:.1f}", f"{cost.peak_mib:.0f}"]
    return [job, *times, f"{cost.wall_s / floor.wall_s:.2f}", f"{cost.cpu_s / floor.cpu_s:.2f}"]


def main() -> None:
    ours = binary()
    with tempfile.TemporaryDirectory() as scratch:
        large, small, bundle = Path(scratch, "large"), Path(scratch, "small"), Path(scratch, "bundle.json")
        env = {"CLAW_INTEGRITY_HOME": f"{scratch}/state"}
        large_floor = measure(["openssl", "dgst", "-sha256", *workspace(large, 50, 100, (256 << 20) // 4950)])
        small_floor = measure(["openssl", "dgst", "-sha256", *workspace(small, 10, 4, 4096)], runs=101)
        attest = [str(ours), "attest", "--workspace", str(small), "--sandbox", "never", "-o", str(bundle)]
        subprocess.run(attest, env=env, check=True, capture_output=True)
        rows = [
            row("OpenSSL, 5,000 files, 256 MiB", large_floor, large_floor),
            row("`manifest` on those", measure([ours, "manifest", "--workspace", large], env=env), large_floor),
            row("OpenSSL, 40 files", small_floor, small_floor),
            row("`manifest` on those", measure([ours, "manifest", "--workspace", small], 101, env), small_floor),
            row("`verify` of their bundle", measure([ours, "verify", bundle], 101, env), small_floor),
        ]
    table(["Job", "Wall ms", "CPU ms", "Peak MiB", "Wall / OpenSSL", "CPU / OpenSSL"], rows)


if __name__ == "__main__":
    main()
