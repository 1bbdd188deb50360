# shellcheck shell=bash disable=SC2034,SC2154
# Builds kernels that use no runtime. Source it after support/suite.sh.

unset "${!GPUSIM_@}"
[[ -x $build_tree/tests/gpusim/retargeter && -n $clang_22 ]] ||
    skip_suite "it needs clang-22 and llvm-22-dev"
export GPUSIM_BUILD=$build_tree GPUSIM_ENGINE=$build_tree/tests/gpusim/libgpusim.so
gpusim=$source_tree/scripts/gpusim

# flags_for ARCH sets `family` to the first word of its triple, and `flags` to clang's.
flags_for() {
    flags=(-nogpulib -nostdlibinc -fconvergent-functions)
    if [[ $1 == sm_* ]]; then
        family=nvptx64
        flags+=(--target=nvptx64-nvidia-cuda "-march=$1" "--cuda-path=$cuda_root")
    else
        family=amdgcn
        flags+=(--target=amdgcn-amd-amdhsa "-mcpu=$1")
    fi
}

# build_image NAME ARCH CLANG-ARGUMENT... leaves NAME.gpusim/ARCH.image, from ptxas or lld.
build_image() {
    local family flags
    flags_for "$2"
    "$clang_22" "${flags[@]}" -nostdlib -flto -Wl,--save-temps "${@:3}" -o "$1.$family.$2.img"
    "$gpusim" --retarget "$1"
}
