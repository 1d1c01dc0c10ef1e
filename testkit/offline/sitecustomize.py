"""Python imports this at start-up in every process that a test launches (see conftest.py)."""

import loopback_only

loopback_only.install()
