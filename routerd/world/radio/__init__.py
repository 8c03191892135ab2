"""The channel that radios share."""
