# shellcheck shell=bash disable=SC2154
# The stand-ins are never sanitized, so a sanitized tree would only repeat this.
if [[ $cflags != *-fsanitize* && $(uname -m) == x86_64 ]]; then
    suite stand-in-cuda "$tests/stand_in/suite" cuda
    suite stand-in-hsa "$tests/stand_in/suite" hsa
fi
