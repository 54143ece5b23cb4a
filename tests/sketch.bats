#!/usr/bin/env bats
# cms-sketch and its segment.
# shellcheck disable=SC2154,SC2016
load common

@test "it writes a line for each slide, from records that awk made" {
    awk 'BEGIN { for (t = 0; t < 3; t++) print t ",a," t }' | cms-sketch --window 2 >lines
    equals "$(cut -d' ' -f1-3 lines | paste -sd'|')" \
        'cms-snapshots 1 clock=trace|slide time=1 updates=1|slide time=2 updates=2|slide time=3 updates=3|end|after time=4 updates=3'
}

@test "into a file, cat or head it does not hang, and leaves no segment" {
    generate 100 2000 >trace
    for sink in '>file' '| cat >/dev/null' '| head -1'; do
        run_line "cms-parse trace | cms-sketch --shm $SEGMENT $sink"
        equals "$status $stderr" '0 '
        [[ ! -e /dev/shm/$SEGMENT ]]
    done
    fails_with 1 'there is no segment' 'cms-pairs --tau 1 <file'
}

@test "in a replay it waits for a slow reader, and skips nothing" {
    generate 60 2000 >trace
    cms-sketch trace | cms-pairs --tau 3000 >expected
    mkfifo lines
    start "exec cms-sketch --shm $SEGMENT trace >lines"
    exec 7<lines
    wait_until 10 grep -q futex "/proc/$!/wchan" || [[ $(cat "/proc/$!/wchan") == 0 ]]
    cms-pairs --tau 3000 <&7 | cmp - expected
}

@test "live, it does not wait for a stopped reader, and counts what it skips" {
    mkfifo lines results
    start "cms-gen --stdout 60 2000 26 | cms-parse | cms-sketch --slide 0.05 --shm $SEGMENT >lines"
    start 'exec cms-pairs --tau 1 <lines >results'
    reader=$!
    start 'exec cms-report --every 0.1 <results >reports 2>messages'
    wait_until 10 has_lines 2 reports
    kill -STOP $reader
    wait_until 10 bash -c "cms-query --shm $SEGMENT | grep -qP 'skipped\t\d\d'"
    kill -CONT $reader
    wait_until 10 awk '$9 + 0 >= 10 { found = 1 } END { exit !found }' reports
    contains "$(cat messages)" 'being skipped'
    kill $reader
}

@test "a reader that comes after its snapshot was overwritten says so" {
    mkfifo feed
    start "exec cms-sketch --shm $SEGMENT <feed >lines"
    exec 7>feed
    generate 40 2000 >&7
    wait_until 20 has_lines 39 lines
    fails_with 1 'snapshot 1 was overwritten' 'cms-pairs --tau 1 <lines'
}

@test "two readers behind tee each get every snapshot" {
    generate 40 2000 >trace
    mkfifo copy
    start 'cms-pairs --tau 1000 <copy >second'
    cms-sketch --readers 2 trace | tee copy | cms-pairs --tau 1000 >first
    wait $!
    has_lines 40 first
    cmp first second
    cms-sketch trace | cms-pairs --tau 1000 | cmp - first
}

@test "a pair counter in Python, from the manual alone, agrees with cms-pairs" {
    { generate 12 600 --servers 6; generate 12 3 --servers 3 | sed 's/,/,quiet/'; } >trace
    for setting in '10 all' '1300 all' '1300 500' '1300 0'; do
        read -r tau hold <<<"$setting"
        stages="cms-parse trace | cms-sketch --epsilon 0.02 --window 4 --hold $hold"
        run_line "$stages | python3 '$ROOT/tests/pair_counter.py' $tau | cms-report | cut -f1-4"
        equals "$status $output" "0 $(bash -c "$stages" | cms-pairs --tau "$tau" --estimator min | cms-report | cut -f1-4)"
        (($(cut -f2 <<<"$output" | sort -u | wc -l) > 2))
    done
}

@test "hundreds of quiet servers, alone or beside busy ones, have the Python counter's textbook count" {
    awk 'BEGIN { srand(1); for (i = 0; i < 1500; i++) for (n = 1 + i % 3; n; n--) print "0,s" i % 300 "," i % 997 }' >quiet
    { cat quiet; generate 1 300 --servers 3; seq 600 | awk '{ print "0,repeat" $1 % 2 ",7" }'; } >mixed
    for trace in quiet mixed; do
        stages="cms-parse $trace | cms-sketch --epsilon 0.04 --delta 0.2 --slide 2"
        expected=$(bash -c "$stages" | python3 "$ROOT/tests/pair_counter.py" 6 | cms-report | columns 4)
        ((expected > 100 && expected < 40000))
        for kernel in $(kernels); do
            equals "$(bash -c "$stages" | CMS_KERNEL=$kernel cms-pairs --tau 6 --estimator min | cms-report | columns 4)" "$expected"
        done
    done
}

@test "a quiet server whose client repeats takes little of the segment" {
    size=$(seq 0 199 | sed 's/$/,a,7/' | cms-sketch --window 5m | sed -n 's/.*size=//p' | tail -1)
    ((size > 0 && size < 200))
}

@test "a segment in use is refused, and an abandoned one is cleared away" {
    mkfifo feed
    start "exec cms-sketch --shm $SEGMENT <feed >lines"
    exec 7>feed
    echo a,1 >&7
    wait_until 10 has_lines 1 lines
    equals "$(stat -c %a "/dev/shm/$SEGMENT")" 600
    fails_with 1 'is in use' "echo 1,a,1 | cms-sketch --shm $SEGMENT"
    kill -KILL $!
    wait_until 10 has_ended $!
    [[ -e /dev/shm/$SEGMENT ]]
    echo 1,a,1 | cms-sketch >/dev/null
    [[ ! -e /dev/shm/$SEGMENT ]]
}

@test "a segment that lost its writer while empty is cleared away, but never a starting writer's" {
    touch "/dev/shm/$SEGMENT"
    echo 1,a,1 | cms-sketch >/dev/null
    [[ ! -e /dev/shm/$SEGMENT ]]
    printf '1,a,1\n1,b,1\n' >rows
    seq 200 | xargs -P16 -I{} sh -c 'cms-sketch rows | cms-pairs --tau 1 | cms-report | tail -1' >last
    equals "$(cut -f2 last | grep -cx 1)" 200
}

@test "a full /dev/shm is a message, and the defaults fit in 64 MB" {
    unshare -rm mount -t tmpfs none /dev/shm 2>/dev/null || skip 'cannot mount a /dev/shm of its own'
    generate 70 2000 >trace
    within() { echo "unshare -rm sh -c 'mount -t tmpfs -o size=$1 none /dev/shm && pipeline.sh trace'"; }
    fails_with 1 'no room for a segment' "$(within 2m)"
    run_line "$(within 64m)"
    equals "$status" 0
}

@test "past a limit it refuses, naming the option to change" {
    seq 10001 | sed 's/.*/0,&,1/' >many
    fails_with 1 'more than 10000 servers in one window' 'cms-sketch many >/dev/null'
    contains "$stderr" --max-servers
    cms-sketch --max-servers 10001 many >/dev/null
    generate 30 2000 >trace
    fails_with 1 'raise --epsilon' 'cms-sketch --memory 3M trace >/dev/null'
    fails_with 2 'change it or --slide' 'cms-sketch --window 5 --slide 2 trace'
    fails_with 2 '--epsilon takes a number from' 'cms-sketch --epsilon 0 trace'
}

@test "records that are cut short or damaged are refused" {
    generate 3 100 | cms-parse >records
    fails_with 1 'stop before their end' 'head -c -9 records | cms-sketch >/dev/null'
    fails_with 1 'stop before their end' 'cms-parse --text <(echo 1,a,1) | sed \$d | cms-sketch >/dev/null'
    fails_with 1 'of version 2' 'sed 1s/CMSREC1/CMSREC2/ records | cms-sketch'
    fails_with 1 'more follows their end' 'cat records records | cms-sketch >/dev/null'
}

@test "stored records of version 1 still open" {
    printf '%b' '\x89CMSREC1' '\1\0\0\0\x10\0\0\0' '\2\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0' \
        '\2\0\0\0\6\0\0\0' '\1\0a\1\0b' \
        '\4\0\0\0\x1a\0\0\0' '\2\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0' '\0\1' '\4\3\2\1\4\3\2\1' \
        '\5\0\0\0\0\0\0\0' >binary
    printf '# cms-records 1 clock=trace\n0,a,1.2.3.4\n0,b,1.2.3.4\n# end\n' >text
    for file in binary text; do
        contains "$(cms-exact --list 1 $file)" 'pair=a,b,1,1,1,1,1|1.2.3.4,1'
    done
}
