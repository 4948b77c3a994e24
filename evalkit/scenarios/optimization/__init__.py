"""Make working code faster."""
