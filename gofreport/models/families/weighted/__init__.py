"""The families with a law for their weights. A family gives the log mean."""
