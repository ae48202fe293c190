"""Time and memory of `verify` on Proof-of-Harness bundles, optionally beside the reference verifier.

Usage: python3 benches/poh.py [CLAWVERIFY]

Needs OpenSSL 3, which signs the bundles.
"""

import base64
import hashlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import REPOSITORY, Command, binary, measure, table

PKCS8_ED25519_PREFIX = bytes.fromhex("302e020100300506032b657004220420")
AGENT_SEED = hashlib.sha256(b"claw-integrity test key: agent").digest()
BATCH = 200


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def digest(value: object) -> str:
    return base64url(hashlib.sha256(json.dumps(value, separators=(",", ":")).encode()).digest())


def sign(message: str, folder: Path) -> str:
    key, text = folder / "key.der", folder / "message"
    key.write_bytes(PKCS8_ED25519_PREFIX + AGENT_SEED)
    text.write_text(message)
    command: Command = ["openssl", "pkeyutl", "-sign", "-rawin", "-keyform", "DER", "-inkey", key, "-in", text]
    return base64url(subprocess.run(command, check=True, capture_output=True).stdout)


def write_bundle(events: int, folder: Path) -> Path:
    chain, previous = [], None
    for index in range(events):
        header = {
            "event_id": f"evt_{index}",
            "run_id": "run_benchmark",
            "event_type": "tool_call",
            "timestamp": "2026-01-15T12:00:00.000Z",
            "payload_hash_b64u": digest(index),
            "prev_hash_b64u": previous,
        }
        previous = digest(header)
        chain.append({**header, "event_hash_b64u": previous})
    bundle = json.loads((REPOSITORY / "vectors/poh/honest/minimal.json").read_text())
    bundle["payload"]["event_chain"] = chain
    bundle["payload_hash_b64u"] = digest(bundle["payload"])
    bundle["signature_b64u"] = sign(bundle["payload_hash_b64u"], folder)
    path = folder / f"{events}.json"
    path.write_text(json.dumps(bundle, indent=2))
    return path


def main() -> None:
    ours: Command = [binary(), "verify", "--any-signer", "--format", "json"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = write_bundle(3, folder), write_bundle(1000, folder)
        calls: list[tuple[str, str, Command]] = []
        for label, bundle in [("3 events", small), ("1,000 events", large)]:
            calls.append((label, "claw-integrity", [*ours, bundle]))
            if reference := sys.argv[1:]:
                calls.append((label, "clawverify", [*reference, "verify", "proof-bundle", "--input", bundle]))
        calls.append((f"{BATCH} files of 1,000 events", "claw-integrity", [*ours, *[large] * BATCH]))

        rows = []
        for label, verifier, command in calls:
            cost = measure(command, env={"CLAW_INTEGRITY_HOME": str(folder / "state")})
            rows.append(
                [label, verifier, f"{cost.wall_s * 1000:.1f}", f"{cost.cpu_s * 1000:.1f}", f"{cost.peak_mib:.1f}"]
            )
    table(["Input", "Verifier", "Wall (ms)", "CPU (ms)", "Peak memory (MiB)"], rows)


if __name__ == "__main__":
    main()
