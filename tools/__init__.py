"""Read-only look-ups: the domain types, the forges, log and diff reading."""
