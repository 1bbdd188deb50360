# shellcheck shell=bash disable=SC2154
suite gpu-memory "$tests/gpu/suite"
