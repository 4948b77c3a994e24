"""Making tasks and tests."""
