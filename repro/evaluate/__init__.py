"""How close a generator comes to real views."""
