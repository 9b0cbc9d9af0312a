"""Widgets and the command line."""
