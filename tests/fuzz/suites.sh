# shellcheck shell=bash disable=SC2154
# The targets have one thread.
[[ $cflags == *-fsanitize*thread* ]] || suite fuzz "$tests/fuzz/suite"
