#!/usr/bin/env bats
# cms-query, looking into a pipeline that waits for more input.
# shellcheck disable=SC2154
load common

start_pipeline() {
    generate 30 2000 --dotted >trace
    for server in 1 2 quiet; do yes "29.9,$server,2001:db8::7" | head -300 || true; done >>trace
    mkfifo feed
    start "cms-parse <feed | cms-sketch --shm $SEGMENT | cms-pairs --tau 3000 | cms-report >reports"
    exec 7>feed
    cat trace - <<<30,z,1 >&7
    wait_until 20 has_lines 16 reports
    query="cms-query --shm $SEGMENT"
}

@test "it answers each question, and the pipeline's reports are unchanged" {
    start_pipeline
    equals "$($query | grep -P '^(sketcher|readers|width|depth|time|updates|servers)\t' | xargs)" \
        'sketcher running readers 1 width 2719 depth 5 time 30 updates 60900 servers 101'
    equals "$($query servers | tail -n +2 | cut -f1,2 | sort)" \
        "$(cut -d, -f2 trace | sort | uniq -c | awk '{ print $2 "\t" $1 }' | sort)"
    equals "$($query count quiet 2001:DB8:0::7 | columns 3-6)" 300,300,300,1
    equals "$($query count 1 2001:db8::7 | columns 3-6)" 300,300,300,1
    equals "$($query count 1 9.9.9.9 | columns 3-6)" 0,0,0,1
    $query pair 1 quiet | awk 'NR == 2 { exit !($3 == 90000 && $4 >= $3 && $7 == "2001:db8::7") }'
    equals "$($query clients 1 | columns 1-3)" 2001:db8::7,900,3
    fails_with 1 "no server 'nobody'" "$query pair 1 nobody"
    fails_with 2 'usage: cms-query count SERVER CLIENT' "$query count 1"
    exec 7>&-
    wait $!
    cat trace - <<<30,z,1 | pipeline.sh - | cmp - reports
    fails_with 1 'there is no segment' "$query"
}

@test "with no name it finds the running sketcher, or lists them" {
    start_pipeline
    run cms-query
    contains "$output" "/$SEGMENT"
}
