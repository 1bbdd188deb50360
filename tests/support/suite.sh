# shellcheck shell=bash disable=SC2034,SC2153
# What the suites share: the staged installation, the compilers, and reporting. A suite runs in an
# empty folder of its own, and builds its programs there as a user would.
#
# A suite's first command sources this file, which then runs the rest of the suite's script and, once
# that has reached its end, the checks that it has registered. See plan.sh.
set -euo pipefail

# shellcheck source=tests/settings.in
source "$SETTINGS"
tests=$source_tree/tests
# shellcheck source=tests/support/plan.sh
source "$tests/support/plan.sh"
libdir=$STAGE$LIBDIR
ompalloc=$STAGE$BINDIR/ompalloc

read -ra sanitizer_flags <<<"$(grep -oE -- '-f(no-)?sanitize[^ ]*' <<<"$cflags" | xargs)"
# A device's image cannot be sanitized, and clang 22 crashes on a mapper under UBSan.
offload_sanitizer_flags=(-fno-sanitize=undefined -Xarch_device -fno-sanitize=all -Wno-option-ignored)

package() {
    PKG_CONFIG_SYSROOT_DIR=$STAGE PKG_CONFIG_PATH=$STAGE$PKGCONFIGDIR:${PKG_CONFIG_PATH:-} \
        PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 "$pkg_config" "$@" ompalloc
}
read -ra include_flags <<<"$(package --cflags)"
# The staged library comes first, ahead of any that is really installed in the prefix.
read -ra library_flags <<<"-Wl,-rpath,$libdir $(package --libs)"
read -ra common_flags <<<"-O1 -g -pthread -D_GNU_SOURCE $warning_flags"
common_flags+=("${sanitizer_flags[@]}" -I"$tests" "${include_flags[@]}")
((${#sanitizer_flags[@]} == 0)) || common_flags+=(-DSANITIZED)

is_sanitized() {
    ((${#sanitizer_flags[@]}))
}

# One process cannot hold the sanitizer runtimes of two compilers.
need_same_sanitizer() {
    ! is_sanitized || [[ $("$1" -dumpversion) == "$($cc -dumpversion)" ]] ||
        skip_suite "$1 cannot link a library that $cc has sanitized"
}

# use_toolchain NAME sets `compile` to the command that builds OpenMP programs, and `runtime` to
# the name of its OpenMP library.
use_toolchain() {
    local variable=${1/-/_}
    [[ -n ${!variable} ]] || skip_suite "$1 was not found"
    need_same_sanitizer "${!variable}"
    compile=("${!variable}" -fopenmp "${common_flags[@]}")
    runtime=gomp
    [[ $1 == gcc ]] || runtime=omp
    if [[ $1 == clang-14 ]]; then
        # Debian installs only one of LLVM's omp.h at a time.
        compile+=(-fopenmp-version=51 -idirafter "$PWD")
        [[ -z $clang_22 ]] || ln -sf "$("$clang_22" -print-file-name=include/omp.h)" omp.h
    fi
    "${compile[@]}" -include omp.h -x c - -o probe <<<'int main(void) { return 0; }' &>probe.log ||
        skip_suite "$1 cannot build an OpenMP program: $(head -n 1 probe.log)"

    [[ ${sanitizer_flags[*]} == *thread* ]] || return 0
    # Archer tells ThreadSanitizer how libomp synchronises. libgomp has no such tool.
    export OMP_TOOL_LIBRARIES TSAN_OPTIONS="ignore_noninstrumented_modules=1 ${TSAN_OPTIONS:-}"
    # libomp never joins the first of the threads that run `nowait` regions.
    TSAN_OPTIONS+=' report_thread_leaks=0'
    OMP_TOOL_LIBRARIES=$("${!variable}" -print-resource-dir 2>/dev/null)/../../libarcher.so || true
    [[ -e $OMP_TOOL_LIBRARIES ]] || skip_suite "ThreadSanitizer needs Archer for OpenMP programs"
}

# Links the runtimes in NEWER_RUNTIMES into ./newer, under the sonames that programs ask for.
link_newer_runtimes() {
    [[ -n $newer_runtimes ]] || return 1
    mkdir -p newer
    ln -sf "$(realpath -e "$newer_runtimes/libgomp.so")" newer/libgomp.so.1 || exit 1
    ln -sf "$(realpath -e "$newer_runtimes/libomp.so")" newer/libomp.so.5 || exit 1
}

# expect_messages COUNT COMMAND... holds if the command succeeds and ompalloc prints that many
# lines, which are left in ./messages.
expect_messages() {
    local count=$1 status=0
    shift
    timeout 60 "$@" 2>errors || status=$?
    cat errors >&2
    grep '^ompalloc: ' errors >messages || true
    ((status == 0 && $(wc -l <messages) == count))
}

# ends_with STATUS COMMAND... holds if the command has that status. Its stderr is left in ./errors.
ends_with() {
    local wanted=$1 status=0
    shift
    "$@" 2>errors || status=$?
    ((status == wanted))
}

if [[ ! -v suite_has_started ]]; then
    suite_has_started=1
    start_plan
    # shellcheck source=/dev/null
    source "$0"
    end_suite
fi
