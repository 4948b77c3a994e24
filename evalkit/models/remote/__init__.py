"""Models behind an HTTP API. A module for each protocol; the rest is shared by them."""
