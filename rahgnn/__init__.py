"""Answers a shop's open product questions from its reviews and attributes."""
