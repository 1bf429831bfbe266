"""What the code networks and their readers agree on. All of it is part of the model format.

This imports no torch, so that a reader need not.
"""

# The first ids of every vocabulary of words.
PAD, UNKNOWN, START, END, MASKED = range(5)

# The pointer network's bits: for a word, for a function, and for two words that stand together.
TAG_BITS, TRAIT_BITS, LINK_BITS = 256, 192, 4
MAX_NAME_WORDS, MAX_SENTENCE_WORDS = 7, 16

# The tree Transformer reads a token whole and as its first words, and a node as some labels.
WORDS_A_TOKEN, LABELS_A_NODE = 4, 8
# How many of each it tells apart.
HEIGHTS, DISTANCES, COUNTS, LINKS, MAX_DECISIONS = 6, 10, 6, 10, 48
