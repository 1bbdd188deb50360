# Reads one suite's log. Prints its failures, its skips and its tally, and writes the three counts
# to the file that `counts` names.

function case_name(line) {
    sub(/^(not )?ok[ 0-9]*(- )?/, "", line)
    return line
}

{ recent[NR % 30] = $0 }

# The first count is the suite's. Any later one is that of a program which it runs.
/^1\.\.[0-9]+$/ {
    if (planned == "" && passed + failed + skipped == 0)
        planned = substr($0, 4) + 0
    in_failure = 0
    next
}

/^(not )?ok .*# SKIP/ {
    skipped++
    in_failure = 0
    sub(/(all )?# SKIP */, "")
    print "SKIP " suite ": " case_name($0)
    next
}
/^ok /     { passed++; in_failure = 0; next }
/^not ok / { failed++; in_failure = 1; print "FAIL " suite ": " case_name($0); next }
in_failure { sub(/^# ?/, ""); print "    " $0 }

END {
    results = passed + failed + skipped
    if (planned == "")
        fault = "stopped before it had stated its count"
    else if (results != planned)
        fault = "gave " results " results for a count of " planned
    else if (results == 0 && !filtered)
        fault = "has no case"
    # Only cmocka's exit status counts failed cases.
    else if (status != 0 && !(suite ~ /(^|\/)unit\// && status == failed))
        fault = "did not end well"
    if (fault) {
        failed++
        print "FAIL " suite ": the suite " fault " (status " status ")"
        for (line = NR > 30 ? NR - 29 : 1; line <= NR; line++)
            print "    " recent[line % 30]
    }
    printf "%-32s %4d of %4d  %3d s\n", suite, passed, passed + failed + skipped, seconds
    print passed + 0, failed + 0, skipped + 0 > counts
}
