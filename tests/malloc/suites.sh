# shellcheck shell=bash disable=SC2154
# A sanitizer brings a malloc of its own.
if [[ $cflags != *-fsanitize* ]]; then
    suite malloc "$tests/malloc/suite"
    suite malloc-real "$tests/malloc/real/suite"
fi
