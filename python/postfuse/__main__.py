"""`python -m postfuse`."""

import sys

from postfuse._cli import main

sys.exit(main())
