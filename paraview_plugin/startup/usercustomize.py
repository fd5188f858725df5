"""Runs when ParaView's Python starts, and then gives way to the user's own file of this name."""

import os
import runpy
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

HERE = os.path.dirname(os.path.abspath(__file__))

runpy.run_path(os.path.join(HERE, "getargspec.py"))
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != HERE]
if (own := PathFinder.find_spec(__name__)) and own.loader:
    sys.modules[__name__] = module_from_spec(own)
    own.loader.exec_module(sys.modules[__name__])
