"""What a program is made of: its libraries, the author's code, and what that deals with."""
