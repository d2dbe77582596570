"""Text to words and back: cleaning, tokenizing, vocabulary, spelling, word vectors."""
