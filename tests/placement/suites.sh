# shellcheck shell=bash disable=SC2154
# Nothing in it depends on the build, and scripts/check installs its tools only for the VM.
[[ $cflags == *-fsanitize* || $(uname -m) != x86_64 ]] ||
    suite placement-boots "$tests/placement/boots"
