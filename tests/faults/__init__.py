"""Fault tests: clients record a history while a nemesis breaks things, and a checker judges.

benchmarks/README.md has the method, and the faults that are left out.
"""
