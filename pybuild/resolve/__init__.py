"""Stage 2: follow dependencies to effective settings and link order."""
