#!/usr/bin/env bats
# What each release stored still opens. The files in released/VERSION were written by that release,
# from cms-gen and seq, and must never be written again.
load common

STORED=$ROOT/tests/released/0.1.0

last() {
    cms-report | tail -1 | cut -f1,2 | tr '\t' ' '
}

@test "records, results, exports and state of 0.1.0" {
    equals "$(last <"$STORED/trace.results")" '900 22'
    for file in trace.records quiet.export; do
        equals "$(cms-sketch "$STORED/$file" | cms-pairs --tau 25 | last)" '900 22'
    done
    for file in names.records names.trace names.export; do
        contains "$(cms-exact --list 1 "$STORED/$file" | tail -1)" 'pair=b%20c,café,2,2,1,1,1|2001:db8::1,1'
    done
    equals "$(cms-sketch "$STORED/busy.export" | cms-pairs --tau 6000 | last)" '24000 45'
    equals "$(cms-merge "$STORED/busy.export" | cms-sketch | cms-pairs --tau 6000 | last)" '24000 45'
    install -m 644 "$STORED/window.state" state
    equals "$(echo 7,new,1 | cms-sketch --state state | cms-pairs --tau 25 | last)" '901 22'
    equals "$(echo 9,new,1 | cms-sketch --state state | cms-pairs --tau 25 | last)" '902 22'
}

@test "filters of 0.1.0" {
    cms-bloom import --bits 1024 --hashes 3 imported.bloom "$STORED/fixed.bits"
    for entry in "$STORED"/{sized.bloom:300,grown.bloom:60,fixed.bloom:50} imported.bloom:50; do
        equals "$(seq "${entry##*:}" | cms-bloom check -c "${entry%:*}")" "${entry##*:}"
        (($(seq 1001 2000 | cms-bloom check --flags "${entry%:*}" | grep -c 0) > 880))
    done
}

@test "saved counts of 0.1.0" {
    equals "$(cms-distinct --merge "$STORED/groups.counts" | columns 1,2)" 'a,2 b,1'
    for entry in ull:8957 fm:8714; do
        seq 9000 | cms-distinct --method "${entry%:*}" --error "$([[ $entry == ull* ]] && echo 0.05 || echo 0.005)" --save again
        equals "$(cms-distinct --merge "$STORED/${entry%:*}.counts" again)" "${entry#*:}"
    done
}
