"""The other tools at their best settings, where that takes more than a line or two."""
