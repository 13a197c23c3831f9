"""Asks this machine about installed packages and about what the compilers accept, and remembers the answers."""
