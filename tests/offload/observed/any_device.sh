# shellcheck shell=bash disable=SC2154
# The checks of the profile and of wasted copies that hold on every device. The suite that sources
# this has built observed/copies.c as ./copying.

copies_source=$tests/offload/observed/copies.c

wasted_copies_are_found_by_content() {
    "$ompalloc" run --report=copies.json ./copying
    "$ompalloc" report copies.json >report.txt
    diff <(grep -n '^#pragma.*/\*' "$copies_source" | sed -E 's,:.*/\* (.*) \*/, \1,') \
        <(jq -r '.remarks[] | "\(.line) \(.kind) \(.count)"' copies.json | sort -n)
    jq -e 'all(.remarks[]; .bytes == .count * 262144)' copies.json
    tr -s ' \n' ' ' <report.txt |
        grep 'copies.c:[0-9]*: table\[0:N\] was sent while .* 1.5.* MiB could be saved.*Send it once'
}

the_profile_has_each_directive_with_its_work_inside() {
    LIBOMPTARGET_PROFILE=' time line.json ' expect_messages 0 ./copying
    jq -e '[.traceEvents[] | select(.ph == "X")] as $all |
        def named(name): [$all[] | select(.name == name)];
        (named("target") | length) == 31 and (named("kernel") | length) == 31 and
        (named("allocate") | length) == (named("free") | length) and
        (named("omp_target_memcpy") | length) == 1 and
        ([named("copy to device")[].args | select(.variable == "table[0:N]") | .bytes] | add) == 7 * 262144 and
        all(named("kernel")[]; . as $kernel | any(named("target")[];
            .args.line == $kernel.args.line and .ts <= $kernel.ts and .ts + .dur >= $kernel.ts + $kernel.dur))
        ' 'time line.json'
}

[[ -n $lacks_jansson ]] || check_each wasted_copies_are_found_by_content
check_each the_profile_has_each_directive_with_its_work_inside
