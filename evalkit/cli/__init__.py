"""Flags to settings, one call, print. A module per command."""
