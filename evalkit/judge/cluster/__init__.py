"""The same pool on every node of a Ray cluster. Nothing is shared but what is sent."""
