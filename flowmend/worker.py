"""The child process behind ParaView's filters and readers.

Requests come as lines of JSON on standard input, and the worker ends when that closes. Each reply
replaces `reply.json` in the scratch folder and names the files that go with it, so that neither
side ever waits on a full pipe.
"""

import json
import os
import queue
import shutil
import sys
import threading
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any

from flowmend.errors import FlowmendError

Request = dict[str, Any]
SERVICES = {"read": "reading", "reconstruct": "reconstructing", "compare": "comparing"}


class Channel:
    def __init__(self, scratch: Path) -> None:
        self._scratch, self._replies = scratch, 0
        self._requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
        self._put_back: list[Request] = []
        self.request: Request = {}  # the one being answered
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        for line in sys.stdin:
            self._requests.put(json.loads(line))
        shutil.rmtree(self._scratch, ignore_errors=True)
        os._exit(0)  # ParaView has gone, or has deleted the filter; training may be under way

    def pending(self) -> bool:
        return bool(self._put_back) or not self._requests.empty()

    def next(self) -> Request:
        self.request = self._put_back.pop() if self._put_back else self._requests.get()
        return self.request

    def put_back(self) -> None:
        self._put_back.append(self.request)

    def new_folder(self) -> Path:
        self._replies += 1
        folder = self._scratch / f"reply{self._replies}"
        folder.mkdir()
        return folder

    def reply(self, state: str, status: str, **content: Any) -> None:
        self._replies += 1
        message = {
            "id": self.request["id"],
            "serial": self._replies,
            "state": state,
            "status": status,
        }
        draft = self._scratch / "reply.draft"
        draft.write_text(json.dumps(message | content, default=str))
        draft.replace(self._scratch / "reply.json")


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
