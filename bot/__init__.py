"""The edges: command line, settings, Slack, the store and rendering."""
