"""Ways to arrange a scene. Each takes warped sprites, and returns their placements."""
