"""`rahgnn backfill`, as a script for `ray job submit`."""

from rahgnn.cli import main

if __name__ == "__main__":
    main("backfill")
