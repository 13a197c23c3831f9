"""Stage 3: turn resolved targets into actions."""
