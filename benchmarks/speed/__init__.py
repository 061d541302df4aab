"""Pulley beside llama.cpp and a textbook agent loop: the same model, questions and run."""
