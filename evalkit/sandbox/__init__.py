"""Run a process confined and measured. Knows nothing of problems."""
