"""Tool calls in the format that a local model was trained on."""
