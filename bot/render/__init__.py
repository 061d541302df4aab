"""From an answer to words. Every number, name, state and link comes from a typed finding."""
