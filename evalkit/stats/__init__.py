"""All of the statistics: pure functions of numbers, a module for each kind of question."""
