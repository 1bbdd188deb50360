# shellcheck shell=bash disable=SC2154
# These test how the library is built and reached, which a sanitizer does not change.
if [[ $cflags != *-fsanitize* ]]; then
    for part in sources cxx module cmake mpi manual interface; do
        suite "adoption/$part" "$tests/adoption/$part/suite"
    done
fi
