"""Seeded studies of false alarms and power. `make validate` runs them."""
