"""What every extractor shares: documents, tokens, sentences, phrases, negation, annotations and measures."""
