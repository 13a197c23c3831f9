"""Stage 1: run the definitions, and collect what they declare."""
