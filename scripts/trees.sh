# shellcheck shell=bash disable=SC2154
# What the scripts that build and test whole trees share. `root` is the top of the sources.

passed=0 failed=0 skipped=0

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    printf '%s\nfailed: %s\n' "$output" "$*"
    return 1
}

# build_tree FOLDER CONFIGURE-OPTION... counts a failure if the tree cannot be built.
build_tree() {
    tree=$1
    shift
    echo "== ${tree#"$root"/}"
    # make does not notice a change of compiler or flags, so such a tree starts afresh.
    [[ $(cat "$tree/options.txt" 2>/dev/null) == "$*" ]] || rm -rf "$tree"
    mkdir -p "$tree"
    echo "$*" >"$tree/options.txt"
    (cd "$tree" && quietly "$root/configure" "$@" && quietly make -j"$(nproc)") && return
    failed=$((failed + 1))
    return 1
}

# count_tests COMMAND... adds up what tests/run finds in the latest tree. No result is a failure.
count_tests() {
    local counts=(0 1 0) status=0
    rm -f "$tree/tests/output/counts"
    "$@" || status=$?
    [[ ! -e $tree/tests/output/counts ]] || read -ra counts <"$tree/tests/output/counts"
    ((status == 0 || counts[1] > 0)) || counts[1]=1
    passed=$((passed + counts[0])) failed=$((failed + counts[1])) skipped=$((skipped + counts[2]))
}

print_tally() {
    local tally="$passed passed, $failed failed"
    ((skipped == 0)) || tally+=", $skipped skipped"
    echo "$tally"
}
