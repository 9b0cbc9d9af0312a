"""Metrics, explainers, and the adapters that make tables, texts and rules erasable."""
