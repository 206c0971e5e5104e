"""The real side of the thread study."""
