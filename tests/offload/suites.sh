# shellcheck shell=bash disable=SC2154
suite offload-clang-22 "$tests/offload/suite"
suite offload "$tests/offload/by_hand/suite"
suite offload-observed-clang-22 "$tests/offload/observed/suite"
# LLVM's libraries are not sanitized.
[[ $cflags == *-fsanitize* ]] || suite offload-beside-llvm "$tests/offload/beside_llvm/suite"
for driver in cuda hsa; do
    suite "offload-$driver" "$tests/offload/gpu/suite" "$driver"
done
