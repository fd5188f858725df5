"""The worker's line to ParaView.

Requests come as lines of JSON on standard input, and the worker ends when that closes. Each reply
is a new file in the scratch folder and names the files that go with it, so that neither side ever
waits on a full pipe.
"""

import json
import os
import queue
import shutil
import threading
from pathlib import Path
from typing import Any, BinaryIO

Request = dict[str, Any]


class Channel:
    def __init__(self, scratch: Path) -> None:
        self._scratch, self._replies = scratch, 0
        self._requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
        self._put_back: list[Request] = []
        self.request: Request = {}  # the one being answered
        # On Windows, loading numpy or scipy hangs while a thread waits on standard input itself.
        pipe = os.fdopen(os.dup(0), "rb")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        threading.Thread(target=self._listen, args=[pipe], daemon=True).start()

    def _listen(self, pipe: BinaryIO) -> None:
        for line in pipe:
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
        # Windows cannot replace a file that ParaView is reading.
        draft.rename(self._scratch / f"reply{self._replies:09}.json")
