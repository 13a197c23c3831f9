"""Moves a CMake project over, and compares the two builds. Nothing in the core imports this package."""
