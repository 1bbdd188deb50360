# shellcheck shell=bash
# A suite's plan. While the script of a suite runs, it builds its programs and only registers its
# checks. Then the count is stated, and the checks run in order. tests/run compares the results with
# that count, so no result can go missing unseen.
#
# Each step of the plan is a script in ./.plan, which holds the variables, functions and folder of
# the moment when it was registered. The functions that register use no variables of their own,
# since those would hide the suite's.

plan_folder=$PWD/.plan
plan_is_narrowed=${CASES:+1}

# check NAME COMMAND... is one case, which holds if the command succeeds. A function runs under
# `set -e`, so each of its lines is an assertion.
check() {
    ! is_selected "$1" || add_step 1 run_check "$@"
}

# check_each FUNCTION... makes a case of each, under its own name.
check_each() {
    while (($#)); do
        check "$1" "$1"
        shift
    done
}

# skip NAME REASON
skip() {
    add_step 1 echo "ok - $1 # SKIP $2"
}

# run_cases LABEL COMMAND... runs a program made of CASEs.
run_cases() {
    set -- "$(count_cases "${CASES:-}" "${@:2}")" "$@"
    [[ $1 ]] || exit 1
    (($1 == 0)) || expect_results "$1" with_patterns "${CASES:-}" "${@:3}" --label "$2"
}

# expect_results COUNT COMMAND... runs a command that prints that many results by itself.
expect_results() {
    add_step "$1" run_reporter "$@"
}

# count_cases 'PATTERN...' COMMAND... prints how many CASEs of the program match, unless it fails.
count_cases() {
    local listed
    listed=$(with_patterns "$@" --list) || return
    [[ $listed || $plan_is_narrowed ]] || { echo "no case of '${*:2}' matches '$1'" >&2 && return 1; }
    grep -c . <<<"$listed" || true
}

# Runs what has been registered, and leaves out the rest of the script.
end_suite() {
    local step status=0
    ((BASHPID == $$)) || exit 0
    refuse_changed_files
    awk '{ sum += $1 } END { print "1.." sum + 0 }' "$plan_folder/counts"
    for step in $(seq "$(wc -l <"$plan_folder/counts")"); do
        env -i "$BASH" "$plan_folder/$step" || status=1
    done
    rm -r "$plan_folder"
    exit "$status"
}

# skip_suite REASON skips the rest of the script. In a subshell or in a check, it ends only that.
skip_suite() {
    if [[ -v plan_skip_file ]]; then
        echo "$*" >"$plan_skip_file"
        exit 0
    fi
    skip all "$*"
    end_suite
}

# ---- Registering ----

start_plan() {
    rm -rf "$plan_folder"
    mkdir -m 700 "$plan_folder"
    touch "$plan_folder"/{counts,files}
}

is_selected() {
    ! with_patterns "${EXCEPT_CASES:-}" matches_any "$1" || return 1
    [[ $plan_is_narrowed ]] || return 0
    with_patterns "$CASES" matches_any "$1"
}

# matches_any NAME PATTERN...
matches_any() {
    local pattern
    for pattern in "${@:2}"; do
        # shellcheck disable=SC2053 # it is meant as a pattern
        [[ $1 != $pattern ]] || return 0
    done
    return 1
}

# with_patterns 'PATTERN...' COMMAND... adds the patterns to the command's arguments.
with_patterns() {
    local plan_patterns
    read -ra plan_patterns <<<"$1"
    "${@:2}" "${plan_patterns[@]}"
}

# The others are bash's own, and cannot be set.
settable_variables() {
    compgen -v | grep -vxE 'BASH(|_.*|OPTS|PID)|EPOCH.*|E?UID|PPID|SHELLOPTS|FUNCNAME|GROUPS|LINENO|S?RANDOM|_'
}

# add_step COUNT COMMAND...
add_step() {
    [[ ! -v plan_skip_file ]] || { echo "a check cannot register another" >&2 && exit 1; }
    echo "$1" >>"$plan_folder/counts"
    {
        # shellcheck disable=SC2046 # they are names
        declare -p $(settable_variables)
        shopt -p extglob nullglob globstar || true
        declare -f
        printf 'set -euo pipefail\ncd %q\n' "$PWD"
        printf '%q ' "${@:2}"
    } >"$plan_folder/$(wc -l <"$plan_folder/counts")"
    list_files >>"$plan_folder/files"
}

list_files() {
    find "${plan_folder%/*}" -name .plan -prune -o -type f \
        ! -name '*.o' ! -name '*log' ! -name probe -printf '%T@ %P\n'
}

# A program that is built twice under one name would have its second form checked twice.
refuse_changed_files() {
    local changed
    changed=$(list_files | sort -u - "$plan_folder/files" | cut -d ' ' -f 2- | sort | uniq -d)
    [[ $changed ]] || return 0
    echo "These changed after a check was registered, and need names of their own: $changed"
    exit 1
}

# ---- Running ----

run_check() {
    local name=$1 status plan_skip_file=$plan_folder/skipped
    shift
    rm -f "$plan_skip_file"
    set +e
    (
        set -ex
        "$@"
    ) &>case.log
    status=$?
    set -e
    if ((status != 0)); then
        echo "not ok - $name (status $status)"
        tail -n 15 case.log | sed 's/^/# /'
    elif [[ -e $plan_skip_file ]]; then
        echo "ok - $name # SKIP $(<"$plan_skip_file")"
    else
        echo "ok - $name"
    fi
}

# Status 1 is also that of many accidents, so it counts only together with a failed case.
run_reporter() {
    local plan_output=$plan_folder/output plan_status=0 plan_results
    "${@:2}" | tee "$plan_output" || plan_status=$?
    plan_results=$(grep -cE '^(not )?ok ' "$plan_output") || true
    ((plan_status != 1)) || ! grep -q '^not ok ' "$plan_output" || plan_status=0
    ((plan_status == 0 && plan_results == $1)) && return
    echo "'${*:2}' gave $plan_results of $1 results, and ended with status $plan_status"
    return 1
}
