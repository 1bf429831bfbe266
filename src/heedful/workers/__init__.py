"""Where parsers and models run: a sandbox, a pool of them, or a cluster."""
