"""From turntable videos and photos to matted, framed views."""
