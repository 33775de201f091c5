"""RAHGNN and its training step. Needs only torch, numpy and pyarrow."""
