# shellcheck shell=bash disable=SC2034,SC2154
# Selects a stand-in GPU driver for a suite. Source it after support/suite.sh.

unset "${!STAND_IN_@}"

# use_stand_in cuda|hsa puts that driver, and no other stand-in, on the library path. It sets
# `driver_flags` to what a program needs in order to call the driver itself.
use_stand_in() {
    local folder=$build_tree/tests/stand_in/$1 lacks=lacks_$1
    [[ -z ${!lacks} ]] || skip_suite "configure did not find the header of $1"
    [[ -d $folder ]] || skip_suite "the stand-in for $1 needs libmsgpack-dev"
    export LD_LIBRARY_PATH=$folder${path_without_stand_ins:+:$path_without_stand_ins}
    case $1 in
        cuda) read -ra driver_flags <<<"$cuda_flags -L$folder -l:libcuda.so.1" ;;
        hsa) driver_flags=(-L"$folder" -l:libhsa-runtime64.so.1) ;;
    esac
}
path_without_stand_ins=${LD_LIBRARY_PATH:-}
