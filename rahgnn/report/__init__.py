"""The HTML page on a store. It reads nothing else, and changes nothing."""
