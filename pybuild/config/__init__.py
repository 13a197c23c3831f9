"""What the user chose: options, and what a build folder remembers of them."""
