"""Evaluators of expression graphs. They depend on no measure and on no input frame."""
