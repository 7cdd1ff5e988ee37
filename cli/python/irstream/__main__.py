"""`python -m irstream`, for when the folder of scripts is not on PATH."""

import subprocess
import sys

from ._binary import find

sys.exit(subprocess.call([find(), *sys.argv[1:]]))
