"""Scores and their uncertainty, from saved results alone."""
