"""Which files a tree hash leaves out, by SPEC.md section 3."""

import hashlib
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

TABLES = Path(__file__).resolve().parent.parent / "src/proof/snapshot/bookkeeping"
TEMPLATES = {line.split()[0] for line in (TABLES / "templates.txt").read_text().splitlines()}
INTERPRETER = re.compile(rb"(?:/[\w.+@-]+)*/bin/(?:env )?(sh|bash|dash|perl)\b")
KIB, MIB = 1 << 10, 1 << 20


def forms() -> Iterator[dict[str, str]]:
    names: dict[str, str] = {}
    for paragraph in (TABLES / "forms.txt").read_text().replace("\n ", " ").split("\n\n"):
        form = {}
        for keyword, *words in (line.split() for line in paragraph.splitlines() if not line.startswith("#")):
            name = words.pop(0) if keyword == "let" else None
            value = re.sub(r"<([A-Z]+)>", lambda found: names[found[1]], "".join(words))
            if name:
                names[name] = value
            else:
                form[keyword] = value
        if form:
            yield form


FORMS = list(forms())


def is_object(data: bytes, whole: bool) -> bool:
    try:
        header = re.match(rb"(?:blob|tree|commit|tag) (\d+)\0", zlib.decompressobj().decompress(data, 32))
        if not header or not whole or int(header[1]) > MIB:
            return bool(header)
        stream, length = zlib.decompressobj(), header.end() + int(header[1])
        return len(stream.decompress(data, length + 1)) == length and stream.eof and not stream.unused_data
    except zlib.error:
        return False


def holds(check: str, name: str, data: bytes, whole: bool) -> bool:
    match check:
        case "finder":
            return len(data) % KIB == 4 and data[8:12] == data[16:20]
        case "template":
            plain = INTERPRETER.sub(lambda found: b"perl" if found[1] == b"perl" else b"sh", data)
            return hashlib.sha256(plain).hexdigest() in TEMPLATES
        case "checksum" if whole:
            sums = [hashlib.sha1(data[:-20]).digest(), hashlib.sha256(data[:-32]).digest()]
            return data.endswith((*sums, bytes(20)) if data.startswith(b"DIRC") else tuple(sums))
        case "object":
            return is_object(data, whole)
        case "name" if whole:
            return hashlib.sha256(data).hexdigest() == name
    return True


def is_left_out(path: str, data: bytes) -> bool:
    """For a regular file."""
    name = path.split("/")[-1]
    for form in FORMS:
        whole = len(data) <= (64 * KIB if "bulk" in form else 16 * MIB)
        seen = data if whole else data[: 4 * KIB]
        if (
            (whole or "bulk" in form)
            and re.fullmatch(form["path"].encode(), path.encode(), re.DOTALL)
            and re.fullmatch(form["content"].encode(), seen, re.DOTALL)
            and holds(form.get("check", ""), name, seen, whole)
        ):
            return True
    return name == "Icon\r" and not data
