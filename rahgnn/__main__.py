"""`python -m rahgnn`."""

from rahgnn.cli import main

main()
