"""Records, and their rendering as text, JSON lines, CSV, SARIF and HTML."""
