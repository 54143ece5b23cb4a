#!/usr/bin/env bats
# Rows out of order, in files and on pipes.
# shellcheck disable=SC2154
load common

shuffled() {
    python3 -c 'import random, sys
random.seed(1); lines = sys.stdin.readlines(); random.shuffle(lines); sys.stdout.writelines(lines)'
}

@test "a file in any order gives the sorted file's reports, compressed too" {
    generate 100 4000 --dotted | sed '0~50s/[^,]*$/2001:db8::1/' >sorted
    shuffled <sorted >mixed
    tac sorted >reversed
    gzip -k1 mixed
    zstd -q mixed
    pipeline.sh sorted >expected
    for file in mixed reversed mixed.gz mixed.zst; do
        pipeline.sh $file | cmp - expected
    done
    head -c 100000 mixed.gz >cut.gz
    fails_with 1 'cannot decompress all of it' 'pipeline.sh cut.gz'
}

@test "a large file is read in halves with the result of reading it whole" {
    { echo time,server,client,note; generate 150 2000 | sed 's/$/,"a\nb"/; 250000s/,/,,/; 7s/,/,,/'; } >quoted
    { generate 150 2000 | sed '250000s/,/,,/; 7s/,/,,/; 290000s/,[0-9]*,/,late,/'; printf 200,a,1; } >plain
    for file in plain quoted; do
        cms-parse --text $file >halves 2>halves.log
        cms-parse --text <$file >whole 2>whole.log
        cmp halves whole
        equals "$(sed "s/$file/stdin/" halves.log)" "$(cat whole.log)"
        contains "$(cat halves.log)" 'in all'
    done
}

@test "a file larger than memory allows for is sorted through TMPDIR" {
    generate 1500 2000 | tac >reversed
    cms-parse --text <reversed | grep -v '^#' | cut -d, -f1 >order
    LC_ALL=C sort -cn order
    equals "$(wc -l <order)" 3000000
    fails_with 1 'set TMPDIR' 'TMPDIR=missing cms-parse <reversed >/dev/null'
}

@test "on a pipe, --lateness puts rows in order" {
    generate 30 100 >sorted
    awk -F, '{ print $1 + NR * 7 % 50 / 10 "\t" $0 }' sorted | LC_ALL=C sort -n | cut -f2 >mixed
    run_line 'cat mixed | pipeline.sh --tau 2 --window 4 --lateness 5 -'
    equals "${#lines[@]} $output" "16 $(pipeline.sh --tau 2 --window 4 sorted)"
}

@test "a late row counts while its time is in the window, and then is counted as late" {
    printf '%s\n' 10,a,1 11,x,9 12,x,9 13,x,9 10.5,b,1 14,x,9 15,x,9 9,c,1 >in
    run_line 'cat in | pipeline.sh --tau 1 --window 4 -'
    equals "$(columns 1-3,8 <<<"$output")" '2,0,2,0 5,1,4,0 8,0,6,1'
    contains "$stderr" '1 row came too late for the window: cms-parse --lateness 7 would have kept it'
    run_line 'cat in | pipeline.sh --tau 1 --window 4 --lateness 7 -'
    equals "$output" "$(pipeline.sh --tau 1 --window 4 in)"
}

@test "one wild time neither makes later rows late nor prints empty reports" {
    for place in 1 500; do
        generate 20 50 | sed "${place}i 4000000000,z,1" >in
        run_line 'cat in | pipeline.sh --tau 1 --window 4 -'
        equals "$(columns 3,8 <<<"$output")" "$(printf '%s,0 ' {2..22..2})4000000002,0"
    done
}

@test "a live log's window drains while the log is silent" {
    mkfifo feed
    start 'pipeline.sh --tau 1 --window 0.4 --slide 0.2 --every 0.2 - <feed >reports'
    exec 7>feed
    printf '%s,a,1\n%s,b,1\n' "${EPOCHREALTIME/,/.}"{,} >&7
    wait_until 10 grep -qP '^2\t1\t' reports
    wait_until 10 grep -qP '^2\t0\t' reports
    exec 7>&-
    wait $!
}

@test "a wild time on a live log does not move its clock during a silence" {
    mkfifo feed
    start 'pipeline.sh --tau 1 --slide 0.2 --every 0.2 - <feed >reports'
    exec 7>feed
    printf '%s,a,1\n%s,x,9\n' "${EPOCHREALTIME/,/.}" $((EPOCHSECONDS + 3600)) >&7
    wait_until 10 has_lines 2 reports
    echo "${EPOCHREALTIME/,/.},b,1" >&7
    wait_until 10 grep -qP '^2\t1\t' reports
    exec 7>&-
    wait $!
    equals "$(tail -1 reports | cut -f1,8)" $'3\t0'
}
