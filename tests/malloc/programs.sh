# shellcheck shell=bash disable=SC2154
# Builds the unmodified C++ and Fortran programs, for this suite and for the VM. Needs suite.sh.

# Leaves ./operators and ./arrays, and lists in `programs` those that the compilers allow.
build_malloc_programs() {
    programs=()
    $cc "${common_flags[@]}" -fPIC -c "$tests/malloc/probe.c"
    if $cc -x c++ -fsyntax-only /dev/null 2>/dev/null; then
        $cc "${common_flags[@]}" -std=c++17 -O0 -fPIC -c "$tests/malloc/operators.cpp"
        $cc operators.o probe.o -o operators -lstdc++ -ldl
        programs+=(operators)
    else
        skip "operators" "$cc cannot compile C++"
    fi
    if [[ -n $gfortran ]]; then
        "$gfortran" -Wall "$tests/malloc/arrays.f90" probe.o -o arrays -ldl
        programs+=(arrays)
    else
        skip "arrays" "gfortran was not found"
    fi
}
