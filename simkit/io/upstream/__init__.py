"""Turning the files of public repositories into the tables that simkit reads.

Each converter takes a checkout and the path to write.
"""
