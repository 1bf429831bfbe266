"""Names that the user knows: from their tools' lists to the functions of a program."""
