"""Numba and LLVM primitives."""
