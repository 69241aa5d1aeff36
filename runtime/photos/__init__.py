"""The user's photos: backgrounds and real examples, with the labels that come with them."""
