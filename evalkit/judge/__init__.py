"""From a program and tests to a verdict."""
