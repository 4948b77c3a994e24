"""Reads programs without running them: their tokens, their functions, and which are copies."""
