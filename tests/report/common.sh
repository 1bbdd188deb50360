# shellcheck shell=bash disable=SC2154
# What the suites of reports share. Source it after support/suite.sh.

here=$tests/report
[[ -z $lacks_jansson && -z $lacks_libdw ]] || skip_suite "this build lacks jansson or libdw"
type -P jq >/dev/null || skip_suite "jq was not found"

# line WORD [FILE] prints the place of the line with that word as its comment, as FILE:LINE.
line() {
    echo "${2:-scenes.c}:$(grep -n -F "/* $1 */" "$here/${2:-scenes.c}" | cut -d : -f 1)"
}

# says TEXT [FILE] holds if ./errors or the file has the text, however its lines are broken.
says() {
    tr -s ' \n' ' ' <"${2:-errors}" | grep -qF -- "$1" || ! cat "${2:-errors}"
}

# holds FILTER [FILE] holds if jq finds the filter true of ./r.json or the file.
holds() {
    jq -e 'def allocator(name): first(.allocators[] | select(.name == name));
        def place: (.file | sub(".*/"; "")) + ":" + (.line | tostring);
        def site(at): first(.sites[] | select(.stack[0] | place == at));'"$1" "${2:-r.json}" ||
        ! jq -c 'del(.spaces[].history)' "${2:-r.json}"
}

# fails_with STATUS TEXT COMMAND... holds if the command prints nothing but a message with the text.
fails_with() {
    ends_with "$1" "${@:3}" >output
    [[ ! -s output ]]
    grep '^ompalloc: ' errors | grep -F -- "$2"
}
