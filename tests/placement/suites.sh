# shellcheck shell=bash disable=SC2154
# A sanitizer finds nothing on a second kernel that it does not find on the first.
[[ $cflags == *-fsanitize* ]] || suite placement-6.12 "$tests/placement/suite" 6.12

# Nothing in it depends on the build, and scripts/check installs its tools only for the VM.
[[ $cflags == *-fsanitize* || $(uname -m) != x86_64 ]] ||
    suite placement-boots "$tests/placement/boots"
