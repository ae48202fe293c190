"""Python's servers look for a shutdown twice a second, which would pass for a timer of the skill's own."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def stop_polling(base: Any) -> None:
    import contextlib
    import socket

    serve, no_actions = base.serve_forever, base.service_actions

    def serve_forever(self: Any, poll_interval: float = 0.5) -> None:
        # A server that acts at each poll does have a timer.
        acts = getattr(self.service_actions, "__func__", None) is not no_actions
        serve(self, poll_interval if acts else None)

    def shutdown(self: Any) -> None:
        self._BaseServer__shutdown_request = True
        with contextlib.suppress(OSError), socket.socket(self.socket.family, self.socket.type) as waker:
            waker.connect(self.socket.getsockname())
            waker.send(b"")
        self._BaseServer__is_shut_down.wait()

    base.serve_forever, base.shutdown = serve_forever, shutdown


class Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if hasattr(module, "BaseServer"):
            stop_polling(module.BaseServer)


class Finder:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "socketserver" else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = Loader(name, spec.loader.path)
        return spec


sys.meta_path.insert(0, Finder())
