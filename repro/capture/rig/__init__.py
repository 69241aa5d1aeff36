"""Where the camera stood: the order, scale and phase of the rings."""
