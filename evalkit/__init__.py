"""Evaluate language models on code."""
