# shellcheck shell=bash disable=SC2034,SC2154
# Sets `offload` to the command that builds programs for host devices, and `linked` to the flags that
# link them to the staged libomptarget in `folder`. Source it after support/suite.sh.

use_toolchain clang-22
[[ -n $offload_flags ]] || skip_suite "clang-22 lacks its offload tools (clang-tools-22, llvm-22)"

folder=$libdir/ompalloc
read -ra linked <<<"-Wl,-rpath,$folder -Wl,-rpath,$libdir $(package --libs ompalloc-offload)"
read -ra offload <<<"$offload_flags"
offload=("${compile[@]}" "${offload[@]}")
if is_sanitized; then
    # clang would link a static sanitizer runtime into the host device's image too.
    runtimes=$(dirname "$("$clang_22" -print-libgcc-file-name --rtlib=compiler-rt)")
    offload+=("${offload_sanitizer_flags[@]}" -shared-libsan "-Wl,-rpath,$runtimes")
fi
