"""`name --check`: the word of a name that its code contradicts."""
