"""The local engine: int8 weights, a reusable cache and greedy decoding."""
