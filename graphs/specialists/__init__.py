"""The specialists: one subgraph each for the queue, diffs and CI."""
