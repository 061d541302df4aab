"""The conversation: supervisor, specialists, memory, limits and error policies."""
