# shellcheck shell=bash disable=SC2154
# A sanitizer stands in front of the same calls.
[[ $cflags == *-fsanitize* ]] || suite faults/sweep "$tests/faults/sweep/suite"
suite faults/strain "$tests/faults/suite"
