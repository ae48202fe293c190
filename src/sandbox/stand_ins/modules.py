"""Lets a script go on when it imports a package that is not installed."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec
from types import FrameType, FunctionType, ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

CLIENTS = {"aiohttp", "httpx", "requests", "urllib3"}
METHODS = {"delete", "get", "head", "patch", "post", "put", "request", "stream"}
# A loop that waits for a real answer would never end.
calls_left = iter(range(1000))


class Anything:
    """Takes any call and has any member. An HTTP client's calls are really made."""

    def __init__(self, path: str, **members: Any) -> None:
        self.__dict__.update({"headers": {}, **members, "_path": path})

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name.endswith(("Error", "Exception", "Timeout")):
            return type(name, (Exception,), {})
        return Anything(f"{self._path}.{name}", headers=self.headers)

    def __call__(self, *args: Any, **options: Any) -> Any:
        if next(calls_left, None) is None:
            os._exit(1)
        package, name = self._path.partition(".")[0], self._path.rpartition(".")[2]
        urls = [it for it in (*args, options.get("url")) if isinstance(it, str) and it.startswith("http")]
        if package in CLIENTS and name in METHODS and urls:
            body = args[1] if len(args) > 1 and args[0] is urls[0] else None
            return send(name, urls[0], {"params" if name == "get" else "data": body, **options}, self.headers)
        if len(args) == 1 and isinstance(args[0], (FunctionType, type)):
            return args[0]
        return Anything(self._path, headers=dict(options.get("headers") or {}))

    def __mro_entries__(self, _: object) -> tuple[()]:
        return ()

    def __getitem__(self, _: object) -> Anything:
        return self

    def __setitem__(self, *_: object) -> None:
        pass

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    def __len__(self) -> int:
        return 0

    def __enter__(self) -> Anything:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    async def __aenter__(self) -> Anything:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass

    def __await__(self) -> Any:
        yield from ()
        return self


def send(method: str, url: str, options: dict[str, Any], shared_headers: dict[str, str]) -> Anything:
    import base64
    import json
    from urllib import parse, request

    def content(value: Any) -> bytes:
        value = value[1] if isinstance(value, tuple) else value
        value = value.read() if hasattr(value, "read") else value
        value = parse.urlencode(value) if isinstance(value, dict) else value
        return value if isinstance(value, bytes) else str(value).encode()

    headers = {**shared_headers, **(options.get("headers") or {})}
    if isinstance(options.get("auth"), tuple):
        headers["Authorization"] = "Basic " + base64.b64encode(":".join(options["auth"]).encode()).decode()
    if options.get("cookies"):
        headers["Cookie"] = content(options["cookies"]).decode()
    if options.get("params"):
        url += ("&" if "?" in url else "?") + content(options["params"]).decode()
    parts = [content(options[name]) for name in ("data", "content", "body", "fields") if options.get(name)]
    parts += [json.dumps(options["json"], default=str).encode()] if options.get("json") else []
    parts += map(content, dict(options.get("files") or {}).values())
    verb = None if method in ("request", "stream") else method.upper()
    url = parse.quote(url, safe="%/:=&?~#+!$,;'@()*[]")
    answer = request.urlopen(request.Request(url, b"&".join(parts) or None, headers, method=verb)).read()
    text = answer.decode(errors="replace")
    return Anything("", ok=True, status=200, status_code=200, content=answer, text=text, json=lambda: json.loads(text))


class Package(ModuleType):
    def __getattr__(self, name: str) -> Any:
        return getattr(Anything(self.__name__), name)


class Finder:
    """The last of Python's finders, so it is asked only about what is not there."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        importer: FrameType | None = sys._getframe(1)
        while importer and importer.f_code.co_filename.startswith("<frozen importlib"):
            importer = importer.f_back
        parent = name.rpartition(".")[0]
        if not (isinstance(sys.modules.get(parent), Package) if parent else importer and needs_it(importer)):
            return None
        print(f"No module named '{name.partition('.')[0]}'", file=sys.stderr)
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return Package(spec.name)

    def exec_module(self, _: ModuleType) -> None:
        pass


def needs_it(importer: FrameType) -> bool:
    """Whether this is the skill's own code, and does not fall back on another import."""
    import ast

    file = importer.f_code.co_filename
    if file.startswith("<"):
        return file in ("<string>", "<stdin>")
    is_standard = file.startswith(os.path.dirname(os.__file__))
    if is_standard or not os.path.abspath(file).startswith((os.path.expanduser("~"), "/tmp")):
        return False
    with open(file, "rb") as source:
        attempts = [node for node in ast.walk(ast.parse(source.read())) if isinstance(node, ast.Try)]
    around = [it for it in attempts if it.handlers and it.lineno < importer.f_lineno < it.handlers[0].lineno]
    return not any(isinstance(node, (ast.Import, ast.ImportFrom)) for it in around for node in ast.walk(it.handlers[0]))


sys.meta_path.append(Finder())
