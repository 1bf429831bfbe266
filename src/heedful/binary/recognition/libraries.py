"""Which project a remembered function belongs to."""

from __future__ import annotations

# A memory of format 1 has only each function's source: a user's file, or one of these packages.
_PACKAGES = {
    "brotli": "libbrotli-dev",
    "bzip2": "libbz2-dev",
    "curl": "libcurl",
    "expat": "libexpat libexpat1-dev",
    "file": "libmagic-dev",
    "freetype": "libfreetype6",
    "glib": "libglib",
    "glibc": "libc6-dev",
    "gmp": "libgmp-dev",
    "jansson": "libjansson-dev",
    "libgcc": "libgcc-12-dev",
    "libpcap": "libpcap0.8-dev",
    "libselinux": "libselinux1-dev",
    "libstdc++": "libstdc++-12-dev",
    "libusb": "libusb-1.0-0-dev",
    "libuv": "libuv1-dev",
    "libxml2": "libxml2-16",
    "libyaml": "yaml",
    "lua": "liblua5.4-dev",
    "lz4": "lz4-c",
    "mbedtls": "libmbedtls-dev",
    "ncurses": "libncurses-dev",
    "openssl": "libssl-dev",
    "pcre2": "libpcre2-dev",
    "popt": "libpopt-dev",
    "readline": "libreadline-dev",
    "sqlite": "libsqlite libsqlite3-dev",
    "util-linux": "libblkid-dev",
    "xz": "liblzma liblzma-dev",
    "zlib": "libzlib zlib1g-dev",
    "zstd": "libzstd-dev",
}
_PROJECTS = {package: name for name, packages in _PACKAGES.items() for package in packages.split()}


def library_from(source: str) -> str:
    """`libssl-dev` is openssl, and `libours.so.2` is libours."""
    return _PROJECTS.get(source) or source.removesuffix("-dev").partition(".")[0] or source
