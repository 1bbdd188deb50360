# shellcheck shell=bash disable=SC2154
# Lets tests/run test a cross build. EMULATOR is a command of QEMU's user mode, with its options.
#
# The kernel would start such programs only after root had registered QEMU with it. So each program
# that is installed, or that a suite links, gives its name to a script that starts the emulator.

# The shell is static, since a preloaded library is for the program and not for its script.
#
# The dynamic loader keeps strings in the rest of its last page, of which QEMU lets system calls read
# only 4 KiB. A long GLIBC_TUNABLES, which the loader copies first, makes it take new pages.
# shellcheck disable=SC2016 # the script expands them
wrap_program() {
    local real
    real=$(realpath "$1").real
    mv "$1" "$real"
    printf '#!%s sh\npreload=$LD_PRELOAD\nunset LD_PRELOAD\n' "$(type -P busybox)" >"$1"
    printf 'export GLIBC_TUNABLES=%065536d\n' 0 >>"$1"
    printf 'exec %s -0 "$0" ${preload:+-E "LD_PRELOAD=$preload"} %q "$@"\n' "$EMULATOR" "$real" >>"$1"
    chmod +x "$1"
}

# compile_and_wrap COMPILER ARGUMENT...
compile_and_wrap() {
    [[ " $* " != *' -'@(c|shared|E|S|r|fsyntax-only)' '* ]] || exec "$@"
    "$@" -x none "${BASH_SOURCE[0]%/*}/mincore.c" || return
    while (($# > 1)) && [[ $1 != -o ]]; do shift; done
    [[ $1 != -o ]] || wrap_program "$2"
}

use_emulator() {
    local compiler=$output/compiler
    wrap_program "$STAGE$BINDIR/ompalloc"
    printf '#!/bin/bash\nsource %q\ncompile_and_wrap %s "$@"\n' "${BASH_SOURCE[0]}" "$cc" >"$compiler"
    chmod +x "$compiler"
    { cat "$SETTINGS" && printf 'cc=%q gcc=%q\n' "$compiler" "$compiler"; } >"$output/settings"
    SETTINGS=$output/settings
}
