# shellcheck shell=bash disable=SC2154
[[ $cflags == *-fsanitize* || $(uname -m) != x86_64 ]] || suite gpusim "$tests/gpusim/suite"
