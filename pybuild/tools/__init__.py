"""Toolchains: finding compilers, and spelling intentions in their flags."""
