"""From probes and a domain to a trained solution, and from that to fields and forces."""

import os

# ParaView shares the card, and the networks are small.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
