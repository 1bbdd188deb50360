# shellcheck shell=bash disable=SC2154
# None of the library is in it.
[[ $cflags == *-fsanitize* ]] || suite runner "$tests/runner/suite"
