"""What passes between a pool and its parser processes."""

import struct

from spidey_project.base.errors import SpideyError

# The processor seconds allowed, and the sizes of what follows: a pickled function with its arguments, and a body.
# The body is not pickled, which would copy it.
CALL_HEAD = struct.Struct("!dQQ")
# The size of the pickled Answer that follows.
ANSWER_HEAD = struct.Struct("!Q")
# What the function returned, or else what it raised.
Answer = tuple[object, SpideyError | None]
# An exit code.
OUT_OF_MEMORY = 3
