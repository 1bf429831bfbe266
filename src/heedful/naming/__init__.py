"""What naming any kind of function needs: words, the pointer namer, confidence, word F1."""
