# shellcheck shell=bash disable=SC2154
suite plans "$tests/tune/plans"
# A sanitized build has no sampler, and no malloc of its own.
[[ $cflags == *-fsanitize* ]] || suite tune "$tests/tune/suite"
