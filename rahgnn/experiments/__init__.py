"""The papers' experiments: what is trained, and how the results are compared and written up."""
