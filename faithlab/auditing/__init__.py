"""The audit and its report."""
