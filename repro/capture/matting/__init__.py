"""From one photo to a soft matte, clean colours and a shadow layer."""
