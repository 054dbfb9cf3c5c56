"""The detector: finds the entries that may contradict each other. docs/architecture.md describes it."""
