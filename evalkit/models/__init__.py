"""The back ends, behind one protocol, and the model list."""
