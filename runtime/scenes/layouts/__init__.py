"""Ways to arrange a scene. Each chooses its things' views and sizes, and then places them."""
