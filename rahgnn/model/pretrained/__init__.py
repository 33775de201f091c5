"""RAHGNN's reasoning inside a pretrained sequence-to-sequence model. Only this package needs transformers."""
