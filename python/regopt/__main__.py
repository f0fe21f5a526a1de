"""`python -m regopt` is the command `regopt`."""

from . import main

main()
