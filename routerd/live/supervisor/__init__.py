"""The process that starts the workers and adds up their counts. It never touches a packet."""
