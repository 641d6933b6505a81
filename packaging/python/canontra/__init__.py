"""Canontra is a command. This package lets `python -m canontra` find it."""
