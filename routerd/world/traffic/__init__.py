"""What the file's flows send."""
