"""Which government a web host belongs to."""
