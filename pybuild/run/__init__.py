"""What happens in a generated build folder: building, testing and installing."""
