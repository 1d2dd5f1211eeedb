"""Paths, streams, tables and numbers: the one way that any file is read or written."""
