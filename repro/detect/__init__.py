"""The probe: a small detector that trains in minutes, and the labeller that is built on it."""
