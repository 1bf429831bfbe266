"""What a program says about its own functions, read exactly. One file a kind of fact."""
