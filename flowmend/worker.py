"""The child process behind ParaView's filters and readers."""

import sys
import traceback
from importlib import import_module
from pathlib import Path

from flowmend.errors import FlowmendError
from flowmend.services.channel import Channel

SERVICES = {"read": "reading", "reconstruct": "reconstructing", "compare": "comparing"}


def serve(service: str, scratch: Path) -> None:
    channel = Channel(scratch)
    answer = import_module(f"flowmend.services.{SERVICES[service]}").Service(channel).answer
    while True:
        try:
            answer(channel.next())
        except (FlowmendError, OSError) as error:
            channel.reply("failed", str(error))
        except Exception:  # noqa: BLE001 (the worker outlives a fault, and ParaView shows it)
            channel.reply(
                "failed",
                f"This is a fault in Flowmend; please report it.\n{traceback.format_exc()}",
            )


if __name__ == "__main__":
    serve(sys.argv[1], Path(sys.argv[2]))
