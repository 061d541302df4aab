"""Chat models: the local engine, its call format and the hosted providers."""
