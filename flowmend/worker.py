"""The child process behind ParaView's filters and readers."""

import sys
import traceback
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from flowmend.errors import FlowmendError
from flowmend.garbage import rarely_collected
from flowmend.services.channel import Channel

SERVICES = {"read": "reading", "reconstruct": "reconstructing", "compare": "comparing"}


@rarely_collected()
def serve(usual: str, scratch: Path) -> None:
    """The `usual` service is loaded at once, and any other when a request names it."""
    channel = Channel(scratch)

    @cache
    def service(name: str) -> Any:
        return import_module(f"flowmend.services.{SERVICES[name]}").Service(channel)

    service(usual)
    while True:
        try:
            request = channel.next()
            service(request.get("service", usual)).answer(request)
        except (FlowmendError, OSError) as error:
            channel.reply("failed", str(error))
        except Exception:  # noqa: BLE001 (the worker outlives a fault, and ParaView shows it)
            channel.reply(
                "failed",
                f"This is a fault in Flowmend; please report it.\n{traceback.format_exc()}",
            )


if __name__ == "__main__":
    serve(sys.argv[1], Path(sys.argv[2]))
