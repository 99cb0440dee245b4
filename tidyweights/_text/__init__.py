"""The tokenizer, and the functions that count and find words on its integer codes."""
