"""Fails if a crate that goes into the binary cannot be used under a permissive licence."""

import subprocess
import sys

from license_expression import Licensing  # type: ignore[import-untyped]

ALLOWED = {
    "0BSD",
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "CDLA-Permissive-2.0",
    "ISC",
    "MIT",
    "MIT-0",
    "Unicode-3.0",
    "Zlib",
    "bzip2-1.0.6",
}


def is_allowed(expression: str) -> bool:
    licensing = Licensing()
    # Old manifests write a choice of licences with a slash.
    parsed = licensing.parse(expression.replace("/", " OR "))
    if parsed is None:
        return False
    truth = {symbol: licensing.TRUE if str(symbol) in ALLOWED else licensing.FALSE for symbol in parsed.get_symbols()}
    return parsed.subs(truth, simplify=True) is licensing.TRUE


def main() -> None:
    targets = ["--target", "x86_64-unknown-linux-gnu", "--target", "aarch64-apple-darwin"]
    tree = ["cargo", "tree", "--locked", "--edges", "normal", "--prefix", "none", "--no-dedupe", *targets]
    lines = subprocess.check_output([*tree, "--format", "{p}|{l}"], text=True).splitlines()
    crates = {line for line in lines if line}
    refused = sorted(crate for crate in crates if not is_allowed(crate.rpartition("|")[2]))
    if refused:
        sys.exit("not under an allowed licence:\n" + "\n".join(refused))
    print(f"{len(crates)} crates are under allowed licences")


if __name__ == "__main__":
    main()
