"""Queries for a person who oversees a team."""
