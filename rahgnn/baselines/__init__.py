"""The systems that the two papers compare RAHGNN with, made of `model`'s parts. docs/systems.md describes them."""
