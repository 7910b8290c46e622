import sys

from spidey_project.cli import main

sys.exit(main())
