"""Each dynamic programme, once. Models turn text into scores; these modules see only arrays."""
