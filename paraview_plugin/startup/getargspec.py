"""ParaView 5.11 imports inspect.getargspec before any Python plugin; Python 3.11 has none."""

import inspect

inspect.__dict__.setdefault("getargspec", inspect.getfullargspec)
