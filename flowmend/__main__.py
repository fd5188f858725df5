import sys

from flowmend.cli import main

sys.exit(main())
