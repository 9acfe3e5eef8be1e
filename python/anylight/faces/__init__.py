"""From an image to the face crops in it."""
