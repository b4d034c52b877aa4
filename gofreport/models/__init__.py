"""The model protocol, the built-in families, and supplied and foreign fits."""
