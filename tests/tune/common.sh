# shellcheck shell=bash disable=SC2154
# What the suites of plans and of tuning share. Source it after support/suite.sh.

# shellcheck source=tests/report/common.sh
source "$tests/report/common.sh"
here=$tests/tune
toolchain=gcc
[[ $cc != *clang* ]] || toolchain=clang-22
use_toolchain "$toolchain"

# served WORD ALLOCATOR [FILE] holds if, in ./r.json, that allocator has served all the blocks that
# have the marked line on their stack.
served() {
    holds "[.sites[] | select(any(.stack[]; place == \"$(line "$1" "${3:-}")\")) | .served] |
        unique == [\"$2\"]"
}
