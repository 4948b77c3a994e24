"""The public library: what `evalkit/__init__.py` exports is defined here."""
