"""Lay answers out as text, pages and figures. Nothing here knows an analysis."""
