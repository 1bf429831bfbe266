"""code2vec and code2seq: a function as the paths between the leaves of its syntax tree."""
