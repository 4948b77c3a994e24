"""The judge's code inside the sandbox, in the very process that runs a candidate.

Nothing here is trusted or ever sees an expected answer. It runs under the candidates'
interpreter, which may be PyPy or as old as Python 3.9.
"""
