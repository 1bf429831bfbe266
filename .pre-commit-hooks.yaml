- id: heedful-names
  name: heedful name --check
  description: Find functions whose names mislead.
  entry: heedful name --check --force-exclude --quiet
  language: python
  files: (?i)\.(java|cs|pyw?|[cm]?js|jsx|[cm]?ts|tsx|go|rs|[ch]|cc|hh|[ch]pp|[ch]xx|[ch]\+\+|[it]pp|inl|tcc|[it]xx|(cc|cpp|cxx|c\+\+)m|cuh?|hip|ino|ipynb|vue|svelte)$
  # One process loads the model once, and parses on every core.
  require_serial: true
