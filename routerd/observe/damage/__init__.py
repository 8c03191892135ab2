"""What faults cost, and when delivery was back."""
