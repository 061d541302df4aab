"""Models behind an API, made to take the same calls and fail the same way as the local one."""
