"""How long the tests may take."""

import os

LONG = bool(os.environ.get("HOUSEFIT_TEST_LONG"))  # Endurance, fuzzing and oracles at full size.
