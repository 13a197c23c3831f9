"""Answers about a build. They read the build folder, and never run Ninja in it."""
