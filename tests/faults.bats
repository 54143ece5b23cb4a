#!/usr/bin/env bats
# Signals at random, full disks, a wall clock that jumps, and too little memory.
# shellcheck disable=SC2154,SC2016
load common

# fails_on_full_disk MESSAGE LINE: the folder `full` has 64 kB.
fails_on_full_disk() {
    unshare -rm mount -t tmpfs none /tmp 2>/dev/null || skip 'cannot mount a disk of its own'
    mkdir -p full
    fails_with 1 "$1" "unshare -rm bash -o pipefail -c 'mount -t tmpfs -o size=64k none full && $2'"
    contains "$stderr" 'No space left on device'
}

@test "stages killed, stopped and resumed at random: no hang, no wrong report, no segment left" {
    generate 100 2000 >trace
    python3 "$ROOT/tests/chaos.py" trace "$([[ $CMS_SANITIZED ]] && echo 40 || echo 300)"
}

@test "a full disk is a message and a failure, whatever was being written" {
    generate 30 2000 >trace
    fails_on_full_disk 'cannot write the output' 'cms-parse trace >full/records'
    fails_on_full_disk 'cannot write the output' 'cms-sketch --export trace >full/archive'
    fails_on_full_disk full/state 'pipeline.sh --state full/state trace'
    fails_on_full_disk full/saved 'cms-distinct --error 0.001 --save full/saved trace'
    fails_on_full_disk full/keys 'cms-topk --save full/keys trace'
    fails_on_full_disk full/last 'pipeline.sh --tau 1 --estimator min --list all --output full/last trace'
    fails_on_full_disk 'set TMPDIR' 'yes 1,a,1 | head -3000000 >long; TMPDIR=full cms-parse <long >/dev/null'
}

@test "a step of the wall clock, either way, leaves live reports in step" {
    not_sanitized
    echo +0 >offset
    faked="LD_PRELOAD=$(echo /usr/lib/*/faketime/libfaketimeMT.so.1) FAKETIME_TIMESTAMP_FILE=$PWD/offset"
    faked+=' FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1'
    sites=('cms-sketch --slide 0.1' 'cms-sketch --export --slide 0.1 | cms-merge | cms-sketch')
    for i in 0 1; do
        start "export $faked; cms-gen --stdout 60 100 26 | cms-parse | ${sites[i]} | cms-pairs --tau 1 | cms-report --every 0.1 >reports$i"
    done
    for step in +0 +1d -1d; do
        echo $step >next && mv next offset
        for i in 0 1; do
            wait_until 10 test -s reports$i
            wait_until 10 has_lines $(($(wc -l <reports$i) + 5)) reports$i
        done
    done
    (($(bash -c "$faked date +%s") < EPOCHSECONDS - 80000))
    for i in 0 1; do
        head -n -1 reports$i | awk -F'\t' 'NR > 1 && ($3 > (NR + $9) / 10 || $8) { print; exit 1 }'
    done
}

@test "input past a limit is refused quickly, in 400 MB of address space" {
    not_sanitized
    within() { fails_with "$1" "$2" "ulimit -v 400000; timeout 10 bash -o pipefail -c '$3' >/dev/null"; }
    for program in cms-parse cms-sketch cms-distinct cms-sample cms-topk cms-overview 'cms-bloom new'; do
        within '[12]' 'longer than the limit of 16 MiB' "$program < <(echo a,1; tr \"\\\\0\" x </dev/zero)"
    done
    seq -f 0,%.0f,1 1000000 >names
    within 1 'more than 10000 servers' 'cms-parse names | cms-sketch'
    within 1 'not enough memory' 'cms-exact --tau 1 < <(cms-gen --stdout --unpaced --timed 1 1e9 26)'
    within 1 'raise --epsilon' 'cms-sketch --epsilon 1e-6 --delta 1e-12 < <(cms-gen --stdout --unpaced --timed 1 1e9 26)'
    within 1 'shorten --lateness' 'cms-parse --lateness 1d < <(yes 0,a,1)'
    within 1 'not enough memory' 'echo a | cms-bloom add --capacity 1000000000000 filter'
    printf '\x89CMSREC1\1\0\0\0\xff\xff\xff\xff' >records
    within 1 'a block is over 64 MiB' 'cat records /dev/zero | cms-sketch'
    printf '\x89CMSEXP1\xff\xff\xff\xff' >archive
    within 1 'is damaged' 'cat archive /dev/zero | cms-merge'
    generate 2 10 | cms-sketch --export | head -c 8 >archive
    within 1 'is damaged' 'tr "\\0" "\\377" </dev/zero | cat archive - | cms-merge'
    within 1 'not enough memory' 'seq 1000000000 | cms-topk --capacity 30M'
    within 1 'lower --hold' 'cms-sketch --hold 1000M < <(cms-gen --stdout --unpaced --timed 1 1e9 26)'
}
