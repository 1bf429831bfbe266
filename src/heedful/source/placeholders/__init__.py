"""Source whose names are gone: minified, obfuscated or decompiled."""
