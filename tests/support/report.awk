# Reads one suite's log. Prints its failures, its skips and its tally, and writes the three counts
# to the file that `counts` names.

function case_name(line) {
    sub(/^(not )?ok[ 0-9]*(- )?/, "", line)
    return line
}

{ recent[NR % 30] = $0 }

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
    silent = passed + failed + skipped == 0 && !filtered
    # Only cmocka's exit status counts failed cases. Any other suite has then stopped short.
    explained = status == 0 || (suite ~ /^unit\// && status == failed)
    if (silent || !explained) {
        failed++
        print "FAIL " suite ": the suite " (silent ? "reported no case and " : "") \
            "ended with status " status
        for (line = NR > 30 ? NR - 29 : 1; line <= NR; line++)
            print "    " recent[line % 30]
    }
    printf "%-32s %4d of %4d  %3d s\n", suite, passed, passed + failed + skipped, seconds
    print passed + 0, failed + 0, skipped + 0 > counts
}
