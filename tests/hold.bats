#!/usr/bin/env bats
# Exact while the counts fit, honest past that, and in bounded memory whatever comes.
# shellcheck disable=SC2154,SC2016
load common

# within_doubt EXACT: in each report on stdin, the true count is within unsure, and at_most has it.
within_doubt() {
    paste <(cut -f2 "$1") <(cut -f2,4,7) | tail -n +2 |
        awk '($1 - $2) ^ 2 > $4 ^ 2 || $1 > $3 { print; bad = 1 } END { exit bad || !NR }'
}

# strangers SECONDS RATE SERVER: rows whose clients never come back.
strangers() {
    awk -v seconds="$1" -v rate="$2" -v server="$3" \
        'BEGIN { for (i = 0; i < seconds * rate; i++) print int(i / rate) "," server "," 1000 + i * 7919 }'
}

# steady FROM TO RATE SERVER CLIENT
steady() {
    local second
    for ((second = $1; second < $2; second++)); do repeat "$3" "$second,$4,$5"; done
}

strongest() {
    json 'r[-1]["pairs"], r[-1]["top"][0]["similarity"], r[-1]["unsure"]'
}

@test "servers that share no client are no pair, however their clients repeat" {
    awk 'BEGIN { srand(3); for (s = 0; s < 9; s++) for (k = 0; k < 400; k++) {
        client = s * 1e8 + int(rand() * 1e8); for (n = k < 150 ? 70 : 1; n; n--) print s "," client } }' >trace
    equals "$(pipeline.sh --tau 1 trace | columns 2,7)" 0,0
    equals "$(pipeline.sh --tau 3000 --hold 1000 trace | columns 2)" 0
}

@test "a client that is quiet at a busy server and turns heavy at another is counted whole" {
    { strangers 30 5000 big; steady 5 15 3 big 7; steady 20 30 200 small 7; } >trace
    equals "$(pipeline.sh --every 30 --list 1 --tau 3000 --format json trace | strongest)" '1 60000 0'
    for seed in 1 2 3; do
        pipeline.sh --hold 5000 --seed $seed trace | within_doubt <(pipeline.sh --exact trace)
    done
}

@test "such a pair survives exports and a restart" {
    { strangers 30 2000 big; steady 0 30 1 big 7; } >first
    steady 30 50 100 small 7 >second
    for site in first second; do cms-parse $site | cms-sketch --export >$site.cms; done
    equals "$(cms-merge first.cms second.cms | cms-sketch | cms-pairs --tau 3000 --list 1 |
        cms-report --every 50 --format json | strongest)" '1 60000 0'
    pipeline.sh --state state first >/dev/null
    equals "$(pipeline.sh --state state --tau 3000 --list 1 --format json second | strongest)" '1 60000 0'
}

@test "past the hold it says how unsure it is, with advice that works, and is exact again afterwards" {
    { generate 6 20000 --servers 20; generate 20 200 --servers 20 | awk -F, -v OFS=, '!/^#/ { $1 += 6; print }'; } >trace
    pipeline.sh --exact --window 8 --tau 150 trace >exact
    run_line 'pipeline.sh --window 8 --tau 150 --hold 10000 trace'
    within_doubt exact <<<"$output"
    [[ $(columns 7 <<<"$output") =~ ^[1-9].*( 0){6}$ ]]
    contains "$stderr" '--hold all'
    pipeline.sh --window 8 --tau 150 --hold all trace | cut -f1-3,7 | cmp - <(cut -f1-3,7 exact)
}

@test "thinned exports and state carry their doubt with them" {
    generate 12 8000 --servers 20 --zipf 0.6 >trace
    pipeline.sh --exact trace >exact
    for part in 0 1; do sed -n "$((part + 1))~2p" trace | cms-sketch --export --hold 1000 >$part.cms; done
    cms-merge 0.cms 1.cms | cms-sketch | cms-pairs --tau 3000 | cms-report >merged
    within_doubt exact <merged
    head -48000 trace | pipeline.sh --hold 5000 --state state - >/dev/null
    tail -n +48001 trace | pipeline.sh --state state - | sed -n '1p;$p' >restarted
    within_doubt <(sed -n '1p;$p' exact) <restarted
    (($(tail -1 merged | cut -f7) > 0 && $(tail -1 restarted | cut -f7) > 0))
}

@test "a flood of made-up names leaves the busy servers right, is counted, and does not spoil the state" {
    { generate 4 2000; seq -f '4,host%.0f,9' 25000; } >flood
    generate 8 2000 | awk -F, '$1 >= 4' >after
    generate 8 2000 | pipeline.sh --tau 100 --format json - | json 'r[-1]["pairs"]' >expected
    (($(<expected) > 10))
    run_line 'cat flood | pipeline.sh --tau 100 --state state --format json -'
    equals "$status $(json '15000 < r[-1]["left_out"] < 16000' <<<"$output")" '0 True'
    contains "$stderr" 'than --max-servers allows'
    pipeline.sh --tau 100 --state state --format json after | json 'r[-1]["pairs"]' | cmp - expected
}

@test "memory does not grow with servers that have left, nor with rows past the hold" {
    not_sanitized
    peak() { /usr/bin/time -o kB -f %M cms-sketch "$@" >lines && grep -qx end lines && cat kB; }
    pods() { awk -v n="$1" 'BEGIN { for (i = 0; i < n * 400; i++) print int(i / 400) ",pod" int(i / 400) "," i % 400 }'; }
    (($(pods 10000 | peak) < 3 * $(pods 1000 | peak) / 2))
    (($(generate 40 200000 | peak --hold 50000 --window 10) < 3 * $(generate 12 200000 | peak --hold 50000 --window 10) / 2))
}
