"""The fork server's side of the sandbox.

This runs under the candidates' interpreter, which may be PyPy or as old as Python 3.9, and has
only the standard library.
"""
