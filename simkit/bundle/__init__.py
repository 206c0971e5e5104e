"""A run as a bundle for a paper, and replaying one."""
