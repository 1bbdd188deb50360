# shellcheck shell=bash disable=SC2034,SC2154
# For the suites that run programs in the simulator.
gpusim=$source_tree/scripts/gpusim
export GPUSIM_BUILD=$build_tree

# need_simulator ARCH
need_simulator() {
    local lacks_driver
    [[ -x $build_tree/tests/gpusim/retargeter ]] || skip_suite "the simulator is not built"
    "$ompalloc" flags "$1" &>flags.txt || skip_suite "the device runtime is not built"
    [[ $1 == sm_* ]] && lacks_driver=$lacks_cuda || lacks_driver=$lacks_hsa
    [[ -z $lacks_driver ]] || skip_suite "the driver's header for $1 was not found"
}
