"""Finding, decoding and writing files, and the worker pool that reads them."""
