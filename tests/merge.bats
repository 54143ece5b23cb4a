#!/usr/bin/env bats
# Exports, cms-merge, restarts and saved counts.
# shellcheck disable=SC2154,SC2016
load common

finish() {
    cms-pairs --tau 3000 "$@" | cms-report
}

@test "parts add up to the whole, whether slides are light or busy" {
    generate 51 2000 >light
    { generate 5 40000 --servers 14 --zipf 0.6; generate 3 50 | sed 's/^/10/'; } >busy
    for trace in light busy; do
        pipeline.sh $trace >whole
        for parts in 1 3; do
            merged_in_parts $parts $trace | cms-sketch | finish | same_reports whole
        done
    done
    merged_in_parts 2 busy | cms-exact --tau 3000 | cms-report | cut -f1-3 | cmp - <(cut -f1-3 whole)
    fails_with 1 'cannot be counted exactly' 'cms-sketch --export --hold 1000 busy | cms-exact --tau 1 >/dev/null'
    (($(cms-sketch --export light | wc -c) < 8 * 102000))
}

@test "an archive replays with another window and slide, and keeps its parameters and its names" {
    generate 20 2000 | sed '0~20s/[^,]*$/2001:db8::1/' >trace
    cms-sketch --export --epsilon 0.01 --seed 5 trace >archive
    cms-sketch --window 8 --slide 2 archive | finish --tau 240 --list 1 >reports
    pipeline.sh --tau 240 --window 8 --slide 2 --epsilon 0.01 --seed 5 trace | same_reports reports
    contains "$(tail -1 reports)" '|2001:db8::1 '
    fails_with 2 'differ in seed' 'cms-sketch --seed 1 archive'
    fails_with 2 "multiple of the export's" 'cms-sketch --slide 0.5 archive'
}

@test "streams that differ are refused by name" {
    echo 1,a,1 >trace
    cms-sketch --export trace >usual
    for entry in epsilon=0.01:width delta=0.1:depth seed=2:seed slide=2:slide; do
        cms-sketch --export "--${entry%:*}" trace >odd
        fails_with 1 "usual and odd cannot be added: they differ in ${entry#*:}" 'cms-merge usual odd'
    done
    echo 2020-01-01T00:00:00Z,a,1 | cms-sketch --export >odd
    fails_with 1 'only one of them are dates' 'cms-merge usual odd'
    fails_with 1 'trace is not an export' 'cms-merge usual trace'
    fails_with 1 'join exports with cms-merge' 'cat usual usual >both; cms-merge both >/dev/null'
}

@test "a file cut short or damaged gives every whole slide, then an error" {
    generate 9 100 | cms-sketch --export >whole
    head -c -5 whole >short
    { head -c -20 whole; head -c 20 /dev/zero; } >damaged
    for entry in 'short:stops before its end' 'damaged:is damaged'; do
        fails_with 1 "${entry/:/ }" "cms-sketch ${entry%:*} | cms-pairs --tau 1 | cms-report"
        equals "$(columns 1,3 <<<"$output")" '200,2 400,4 600,6 800,8'
    done
}

@test "rows that were late stay counted through an export" {
    printf '%s\n' 10,a,1 11,x,9 12,x,9 13,x,9 10.5,b,1 14,x,9 15,x,9 9,c,1 >in
    run_line 'cat in | cms-sketch --export --window 4 | cms-merge | cms-sketch --window 4 | cms-pairs --tau 1 | cms-report'
    equals "$(columns 1-3,8 <<<"$output")" '2,0,2,0 5,1,4,0 8,0,6,1'
}

@test "with three live generators, reports go on and name one that is silent or dead" {
    for site in east west north; do
        mkfifo $site $site.rows
        serve 60 2000 26
        generator=$!
        start "nc 127.0.0.1 $PORT </dev/null | cms-parse >$site.rows"
        start "exec cms-sketch --export --slide 0.2 <$site.rows >$site"
        declare "$site=$!"
        rm server.log
    done
    start 'cms-merge --wait 0.5 east west north | cms-sketch | cms-pairs --tau 3000 | cms-report --every 0.2 >reports'
    # missing_is NAMES [COUNT]: in the last report, or in each of the last COUNT.
    missing_is() { [[ $(tail -n "${2:-1}" reports | cut -f10 | uniq) == "$1" ]]; }
    wait_until 10 missing_is -
    kill -STOP "$west"
    wait_until 10 missing_is west
    kill -CONT "$west"
    wait_until 10 missing_is -
    kill -KILL "$generator"
    wait_until 10 missing_is north 4
    kill -KILL "$west"
    wait_until 10 missing_is 'west north'
    kill -STOP "$east"
    wait_until 10 missing_is 'east west north'
    wait_until 10 has_lines $(($(wc -l <reports) + 3)) reports
    kill -CONT "$east"
    wait_until 10 missing_is 'west north'
}

@test "a site whose clock is ahead, or that sends nonsense, is named and costs only its own rows" {
    mkfifo right ahead junk
    for site in right:0 ahead:3600; do
        start "exec cms-sketch --export --slide 0.2 >${site%:*} < <(while echo \$((EPOCHSECONDS + ${site#*:})),${site%:*},1; do sleep 0.1; done)"
    done
    start 'cms-merge --wait 1.5 right ahead junk 2>messages | cms-sketch | cms-pairs --tau 1 | cms-report --every 0.2 >reports'
    wait_until 10 grep -q 'ahead junk' reports
    echo hello >junk
    wait_until 10 grep -q 'junk is not an export; going on' messages
    wait_until 10 has_lines $(($(wc -l <reports) + 6)) reports
    contains "$(cat messages)" 'ahead of the others'
    only_right_counts() { [[ $(tail -1 reports | cut -f5,8,10) == $'1\t0\tahead junk' ]]; }
    wait_until 10 only_right_counts
}

@test "a killed live pipeline picks up its window from its state" {
    mkfifo feed lines
    run_once() {
        start 'exec cms-sketch --state state --slide 0.1 <feed >lines'
        sketcher=$!
        start 'cms-pairs --tau 1 <lines | cms-report --every 0.1 >reports'
        exec 7>feed
        printf '%s\n' "${@:2}" >&7
        wait_until 10 grep -qP "^$1\t" reports
        fails_with 1 'state is in use' 'echo a,1 | cms-sketch --state state --slide 0.1'
        kill -KILL $sketcher
        wait $! || true
        exec 7>&-
        rm reports
    }
    run_once '2\t1' a,1 b,1
    printf '\x20\0\0\0torn' >>state
    run_once '3\t3' c,1
    head -c 100 /dev/zero >>state
    run_once '4\t6' d,1
    fails_with 1 'differ in slide' 'echo a,1 | cms-sketch --state state --slide 1'
}

@test "a restart neither counts a file twice, nor loses its window to a late row, nor eats an archive" {
    generate 30 10 >trace
    pipeline.sh --state state trace >/dev/null
    fails_with 1 'would count twice' 'cms-sketch --state state trace'
    equals "$(printf '5,a,1\n30,a,1\n' | pipeline.sh --state state - | tail -1 | cut -f1)" 302
    cms-sketch --export trace | tee archive >copy
    fails_with 1 'archive is an export' 'cms-sketch --state archive trace'
    cmp archive copy
    fails_with 1 'would count twice' 'cms-sketch --state state archive'
}

@test "a state file holds little more than the window" {
    generate 400 2000 >first
    generate 404 2000 | awk -F, '$1 >= 400' >second
    pipeline.sh --window 10 --tau 150 --state state first >/dev/null
    (($(wc -c <state) < 1500000))
    equals "$(pipeline.sh --window 10 --tau 150 --state state second | columns 2,4)" \
        "$(pipeline.sh --window 10 --tau 150 first second | tail -3 | columns 2,4)"
}

@test "distinct counts can be saved and merged" {
    seq 60000 | sed 's/^/big,/; $a small,1' >one
    seq 40000 99999 | sed 's/^/big,/; $a small,2' >two
    for options in '' '--method=fm' '--by=1 --key=2'; do
        read -ra given <<<"$options"
        for part in one two; do cms-distinct "${given[@]}" --save $part.saved $part >/dev/null; done
        equals "$(cms-distinct --merge --save both one.saved two.saved)" "$(cms-distinct "${given[@]}" one two)"
        equals "$(cms-distinct --merge both)" "$(cms-distinct "${given[@]}" one two)"
    done
    cms-distinct --by 1 --key 2 --seed 2 --save odd one >/dev/null
    fails_with 1 'differ in --seed' 'cms-distinct --merge both odd'
    fails_with 1 'cut short' 'head -c -1 both | cms-distinct --merge'
    fails_with 1 'cms-distinct --merge' 'cms-distinct both'
    fails_with 2 'would overwrite' 'cms-distinct --save ./one one'
}

@test "exports and saved counts are written as their versions have them" {
    equals "$(generate 2 9000 --servers 9 | cms-sketch --export --hold 5000 | md5sum)" '3c0674435d97d9b1016f21db5c03be59  -'
    seq 5000 | cms-distinct --save saved
    equals "$(md5sum <saved)" '61647b81a9463140c24d2b258054e977  -'
}
