"""Random ids that leave alone the `random` module, which the app may have seeded."""

import os
import random

_random = random.Random()  # Asking the system each time costs a tenth of a step, and the GIL.
bits = _random.getrandbits

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_random.seed)
