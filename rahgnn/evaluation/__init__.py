"""Scoring answers against people's."""
