# shellcheck shell=bash disable=SC2154
suite report "$tests/report/suite"
suite report-files "$tests/report/files"
suite report-saved "$tests/report/saved"
if [[ $cflags != *-fsanitize* ]]; then
    suite report-debuggers "$tests/report/debuggers"
    suite report-devices "$tests/report/devices"
    suite report-page "$tests/report/page"
fi
