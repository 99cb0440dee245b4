"""What a user would write instead of each call. No peer validates its input."""
