"""The journal, the manifest and LiveCodeBench's result files."""
