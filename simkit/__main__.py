import sys

from simkit.commands.cli import main

sys.exit(main())
