"""Records as text, JSON lines, CSV, SARIF and HTML."""
