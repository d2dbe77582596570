"""The work that every side of a comparison does."""

TRAINED_POSTINGS = 320
WARM_UP_STEPS = 2

DECODED_POSTINGS = 64
BEAM_BATCH_SIZE = 32
FORCED_WORDS = 20
