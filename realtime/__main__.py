"""`python -m realtime` is `aam`."""

from realtime.cli import main

main()
