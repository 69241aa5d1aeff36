"""Frames from the user's own camera: picking them, and matching scenes to what they show."""
