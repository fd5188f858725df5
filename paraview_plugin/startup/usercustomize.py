"""Runs when ParaView's Python starts.

ParaView 5.11 imports inspect.getargspec before any Python plugin, and Python 3.11 has none.
"""

import inspect

inspect.__dict__.setdefault("getargspec", inspect.getfullargspec)
