"""The store: its layout, atomic writes and locks, on a folder or an S3-compatible server."""

from rahgnn.store.layout import Store

__all__ = ["Store"]
