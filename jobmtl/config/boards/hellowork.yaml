# From third-party guides: Hello Work's job title field holds 28 characters.
headline_chars: 28
phrase_chars: 28
