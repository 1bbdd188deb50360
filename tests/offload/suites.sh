# shellcheck shell=bash disable=SC2154
suite offload-clang-22 "$tests/offload/suite"
suite offload "$tests/offload/by_hand/suite"
