"""The experiments that the book runs."""
