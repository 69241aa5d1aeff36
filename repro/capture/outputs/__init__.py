"""What a capture writes beside its views."""
