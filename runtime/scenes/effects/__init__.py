"""What changes how a scene looks, and never its labels: light, shadows and the camera."""
