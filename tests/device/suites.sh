# shellcheck shell=bash disable=SC2154
# Device code is never sanitized, so these would only repeat the plain tree's results. flang has no
# sanitizers.
if [[ $cflags != *-fsanitize* ]]; then
    if [[ $(uname -m) == x86_64 ]]; then
        suite device-nvidia "$tests/device/suite" sm_90
        suite device-amd "$tests/device/suite" gfx90a
        suite device-library-nvidia "$tests/device/library/suite" sm_90
        suite device-library-amd "$tests/device/library/suite" gfx90a
        suite fortran-nvidia "$tests/device/fortran/suite" sm_90
        suite fortran-amd "$tests/device/fortran/suite" gfx90a
        suite fortran-host "$tests/device/fortran/suite" host
        suite device-cmake "$tests/device/cmake/suite"
    fi
    suite device-archive "$tests/device/archive"
    suite device-models "$tests/device/models/suite"
    suite device-names "$tests/device/library/names"
fi
