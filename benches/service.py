"""Small static jobs through `submit` and `serve` on loopback, while the server is killed again and again."""

import argparse
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from measure import binary, table

MEMORY_LIMIT_MIB = 200


@dataclass(frozen=True)
class User:
    program: Path
    home: Path

    @property
    def environment(self) -> dict[str, str]:
        return {**os.environ, "CLAW_INTEGRITY_HOME": str(self.home)}

    def run(self, *arguments: str | Path, stdin: bytes = b"") -> bytes:
        done = subprocess.run([self.program, *arguments], input=stdin, env=self.environment, capture_output=True)
        if done.returncode != 0:
            raise RuntimeError(f"{arguments[0]} exited {done.returncode}: {done.stderr.decode()}")
        return done.stdout

    def did(self) -> str:
        return self.run("key", "did").decode().strip()


class Server:
    def __init__(self, attester: User, owner: str) -> None:
        self.attester, self.owner = attester, owner
        self.peaks_mib: list[float] = []
        self.cpu_s = 0.0
        self.url = "http://127.0.0.1:0"
        self.start()

    def start(self) -> None:
        address = self.url.removeprefix("http://")
        command = [str(self.attester.program), "serve", "--listen", address, "--trust", self.owner, "--sandbox=never"]
        with open(self.attester.home / "log", "a") as log:
            self.process = subprocess.Popen(command, env=self.attester.environment, stdout=subprocess.PIPE, stderr=log)
        assert self.process.stdout
        with self.process.stdout as announcement:
            self.url = announcement.readline().decode().strip()
        if not self.url:
            raise SystemExit((self.attester.home / "log").read_text())

    def memory_mib(self, field: str) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) / 1024

    def kill(self) -> None:
        self.peaks_mib.append(self.memory_mib("VmHWM"))
        self.process.kill()
        _, self.process.returncode, usage = os.wait4(self.process.pid, 0)
        self.cpu_s += usage.ru_utime + usage.ru_stime


def write_agent(folder: Path) -> None:
    for name in ["notes", "units", "weather"]:
        skill = folder / "skills" / name
        skill.mkdir(parents=True)
        (skill / "SKILL.md").write_text(f"---\nname: {name}\ndescription: Helps.\n---\nRun `sh run.sh` and report.\n")
        (skill / "run.sh").write_text('#!/bin/sh\nsort "$1" | head -n 5\n')
    (folder / "AGENTS.md").write_text("Answer briefly.\n")


def wait_for(count: int, answers: Sequence[Future[bytes]]) -> None:
    while sum(answer.done() for answer in answers) < count:
        time.sleep(0.02)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--kills", type=int, default=10, help="0 shows the memory of one long-lived server")
    options = parser.parse_args()
    program, chance = binary(), random.Random(1)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.clients) as clients:
        owner, attester = User(program, Path(scratch, "owner")), User(program, Path(scratch, "attester"))
        agent, owner_did, recipient = Path(scratch, "agent"), owner.did(), attester.did()
        write_agent(agent)
        pack = ["pack", "--seal", "--workspace", str(agent), "--recipient", recipient]
        jobs = list(clients.map(lambda _: owner.run(*pack), range(options.jobs)))
        server = Server(attester, owner_did)
        url = server.url

        # `submit` prints a bundle only if it verifies, and is signed by the job's recipient for this job.
        def submit(job: bytes) -> bytes:
            return owner.run("submit", "-", "--to", url, "--owner", owner_did, stdin=job)

        try:
            start = time.perf_counter()
            answers = [clients.submit(submit, job) for job in jobs]
            resident, stages = [], options.kills + 1 if options.kills else 10
            for stage in range(1, stages + 1):
                wait_for(options.jobs * stage // stages, answers)
                resident.append(server.memory_mib("VmRSS"))
                if stage <= options.kills:
                    time.sleep(chance.uniform(0, 0.02))
                    server.kill()
                    server.start()
            wall_s = time.perf_counter() - start
            server.kill()
            cpu_s = server.cpu_s
            server.start()
            errors = [error for answer in answers if (error := answer.exception())]
            kept = [(job, answer.result()) for job, answer in zip(jobs, answers, strict=True) if not answer.exception()]
            differing = sum(clients.map(lambda pair: submit(pair[0]) != pair[1], kept))
        finally:
            server.kill()
        cut_off = (attester.home / "log").read_text().count("after a restart")

    rows: list[tuple[str, object]] = [
        ("Jobs, clients, kills", f"{options.jobs}, {options.clients}, {options.kills}"),
        ("Jobs cut off by a kill", cut_off),
        ("Lost", len(errors)),
        ("With two different bundles", differing),
        ("Jobs a second, clients included", f"{options.jobs / wall_s:.1f}"),
        ("Server CPU ms a job", f"{cpu_s * 1000 / options.jobs:.1f}"),
        ("Server peak MiB", f"{max(server.peaks_mib):.0f}"),
        ("Server MiB over the run", " ".join(f"{mib:.0f}" for mib in resident)),
    ]
    table(["Measure", "Result"], rows)
    if errors or differing or max(server.peaks_mib) >= MEMORY_LIMIT_MIB:
        raise SystemExit(f"failed: {errors[0] if errors else 'see the table'}")


if __name__ == "__main__":
    main()
