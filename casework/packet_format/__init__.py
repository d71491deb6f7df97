"""What a packet is, the paths and JSON that it may hold, and its limits. Nothing here uses Django."""
