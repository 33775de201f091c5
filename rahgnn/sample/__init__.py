"""A synthetic shop, to try the job on."""
