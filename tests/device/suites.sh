# shellcheck shell=bash disable=SC2154
# Device code is never sanitized, so these would only repeat the plain tree's results.
if [[ $cflags != *-fsanitize* ]]; then
    if [[ $(uname -m) == x86_64 ]]; then
        suite device-nvidia "$tests/device/suite" sm_90
        suite device-amd "$tests/device/suite" gfx90a
    fi
    suite device-archive "$tests/device/archive"
    suite device-models "$tests/device/models/suite"
fi
