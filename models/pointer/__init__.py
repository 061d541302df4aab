"""A small network that turns a sentence into symbols and pointers to its words, in milliseconds."""
