"""From a question to a plan: the calls that will answer it."""
