"""Reading CI logs."""
