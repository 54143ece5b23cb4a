#!/usr/bin/env bats
# cms-bloom.
# shellcheck disable=SC2154,SC2016
load common

info() {
    cms-bloom info "$1" | awk -v name="$2" '$1 == name { print $2 }'
}

@test "add tells how many keys changed the filter, and check acts as grep does" {
    equals "$(printf 'a\nb\na\n\n' | cms-bloom add filter)" 2
    equals "$(printf 'b\r\n#c' | cms-bloom add filter)" 1
    printf 'a\nx\n\n#c\r\nA\n a\n' >in
    equals "$(cms-bloom check filter in)" $'a\n#c\r'
    equals "$(cms-bloom check -vc filter in)" 4
    equals "$(cms-bloom check --flags filter <in | xargs)" '1 0 0 1 0 0'
    run -0 cms-bloom check -q filter in
    equals "$output" ''
    run -1 cms-bloom check filter <<<x
    run -1 cms-bloom check --all filter in
    run -0 cms-bloom check --all filter <<<$'a\nb'
    run -2 cms-bloom check missing in
    equals "$(echo filter*)" filter
}

@test "--key takes a column, a header's name, a log's field or a JSON path" {
    printf 'name,City\nann,"New York"\nbob,\ncy,Paris\n' >people.csv
    equals "$(cms-bloom add --key city filter people.csv)" 2
    equals "$(printf 'New York\nCity\n' | cms-bloom check --flags filter | xargs)" '1 0'
    equals "$(cms-bloom check --print-header --key city filter people.csv | cut -d, -f1 | xargs)" 'name ann cy'
    equals "$(printf '1,5\tParis\n2\tRome\n' | cms-bloom check --key 2 --flags filter | xargs)" '1 0'
    equals "$(printf '1,5;Paris\n2,5;Rome\n' | cms-bloom check --key 2 --flags filter | xargs)" '1 0'
    equals "$(printf 'New York,x\nRome,y\n' | cms-bloom check --key 1 --flags filter | xargs)" '1 0'
    equals "$(printf '%s\n' '{"a":{"city":"Par\u0069s"}}' '{"a":{}}' '{"a":{"city":""}}' |
        cms-bloom check --key a.city --flags filter | xargs)" '1 0 0'
    equals "$(printf '%s\n' '{"t":["a","b"]}' '{"t":["b"]}' '{"t":["a","c"]}' | cms-bloom new --key 't[]' | wc -l)" 2
    printf '10.0.0.%s - - [01/Jan/2020:00:00:00 +0000] "GET /a,b HTTP/1.1" 200 1\n' 1 2 1 >log
    equals "$(cms-bloom new --key client <log | cut -d' ' -f1 | xargs)" '10.0.0.1 10.0.0.2'
    fails_with 1 "no field 'town' among name, City" 'cms-bloom add --key town filter people.csv'
}

@test "new passes first sightings, also as it grows, and remembers them in a file" {
    { seq 60000; seq 70000; } >in
    cms-bloom new --capacity 10 --error 1e-9 filter in | cmp - <(seq 70000)
    (($(info filter layers) > 2))
    equals "$(seq 70002 | cms-bloom new filter | xargs)" '70001 70002'
}

@test "new is prompt on a live stream, and saves when it is stopped" {
    mkfifo feed
    start 'exec cms-bloom new filter <feed >out'
    exec 7>feed
    printf 'a\na\nb\n' >&7
    wait_until 10 has_lines 2 out
    kill $!
    wait_until 10 has_ended $!
    equals "$(cms-bloom check --flags filter <<<$'a\nb\nc' | xargs)" '1 1 0'
}

@test "with --window a key is forgotten after that long unseen" {
    printf 'time,user\n0,a\n9,a\n18,a\n28,a\n28,b\n' >in
    equals "$(cms-bloom new --window 10 --key user <in | xargs)" '0,a 28,a 28,b'
    equals "$(printf '%s\n' a b a c d a | cms-bloom new --window 3 --rate 1 | xargs)" 'a b c d a'
    seq 3 >untimed
    fails_with 2 'give --time or --rate' 'cms-bloom new --window 1 <untimed'
    [[ ${CMS_SANITIZED-} ]] && return
    equals "$(seq 3000000 | (ulimit -d 24000; cms-bloom new --window 1 --rate 1000) | wc -l)" 3000000
}

@test "a window agrees with awk on sparse and busy rows, across a restart" {
    awk 'BEGIN { srand(1); print "time,user"; for (i = 0; i < 60000; i++) print (t += rand() < 0.002 ? int(rand() * 250) : rand() < 0.05) ",u" int(rand() ^ 2 * 3000) }' >in
    awk -F, 'NR > 1 { if (!($2 in last) || $1 - last[$2] >= 100) print; last[$2] = $1 }' in >expected
    window=(--window 100 --key user --error 1e-9 --capacity 5k)
    cms-bloom new "${window[@]}" - in | cmp - expected
    { head -30000 in | cms-bloom new "${window[@]}" filter; sed 2,30000d in | cms-bloom new "${window[@]}" filter; } | cmp - expected
    fails_with 1 'it has another --window' 'cms-bloom new --window 5 --key user filter in'
    fails_with 0 overfull 'cms-bloom new --window 100 --key user --capacity 50 - in >/dev/null'
}

@test "a row from the future upsets no window" {
    for first in '' 1900000000,x; do
        printf '%s\n' time,user $first 1,a 2,b 1900000000,c 3,a 4,c 5,b 20,a >in
        equals "$(cms-bloom new --window 10 --key user - in | xargs)" "${first:+$first }1,a 2,b 1900000000,c 20,a"
    done
}

@test "a fixed shape is what was asked for, and says when it is overfull" {
    seq 500 | cms-bloom add --bits 69997 --hashes 3 filter 2>messages
    equals "$(info filter bits) $(info filter hashes) $(info filter overfull) $(cat messages)" '69997 3 no '
    run_line 'seq 20000 | cms-bloom add filter'
    contains "$stderr" overfull
    measured=$(seq 100001 200000 | cms-bloom check -c filter)
    awk -v measured="$measured" -v said="$(info filter false_positive_probability)" -v keys="$(info filter keys)" \
        'BEGIN { exit (measured / 1e5 / said - 1) ^ 2 > 0.001 || (keys / 20000 - 1) ^ 2 > 0.001 }'
    cms-bloom clear filter
    equals "$(info filter empty) $(info filter keys) $(info filter bits)" 'yes 0 69997'
}

@test "union, equal and contains" {
    seq 100 | cms-bloom add low
    seq 50 200 | cms-bloom add high
    seq 200 | tac | cms-bloom add whole
    cms-bloom union both low high
    run -0 cms-bloom equal both whole
    run -1 cms-bloom equal both low
    run -0 cms-bloom contains both low
    run -1 cms-bloom contains low both
    for option in capacity=5 error=0.01 seed=2; do
        rm -f odd && cms-bloom add "--$option" odd </dev/null
        fails_with 2 "differ in ${option%=*}" 'cms-bloom equal low odd'
        fails_with 1 "differ in ${option%=*}" 'cms-bloom union low odd'
        fails_with 1 "differ in ${option%=*}" "cms-bloom add --$option low </dev/null"
    done
}

@test "a union of grown filters loses no key" {
    seq 30000 | cms-bloom add --capacity 1000 one
    seq 30001 99999 | cms-bloom add --capacity 1000 two
    cms-bloom union both one two
    seq 99999 | cms-bloom check --all both
    cms-bloom contains both one
    fails_with 2 'cannot tell' 'cms-bloom contains one two'
}

@test "raw bits rebuild an equal filter" {
    for sizing in '--bits=100003 --hashes=4' --capacity=100; do
        rm -f filter copy
        read -ra options <<<"$sizing"
        seq 3000 | cms-bloom add "${options[@]}" filter
        cms-bloom export filter | cms-bloom import "${options[@]}" copy
        cms-bloom equal filter copy
    done
    fails_with 1 'too few bytes' 'cms-bloom export filter | cms-bloom import other'
}

@test "a damaged or cut filter is refused" {
    seq 100 | cms-bloom add --capacity 100 filter
    for offset in 0 7 9 20 50 60 90 100 200; do
        cp filter bad
        printf '\x55' | dd of=bad bs=1 seek=$offset conv=notrunc status=none
        run -2 cms-bloom check bad <<<1
        head -c $offset filter >bad
        run -1 cms-bloom add bad <<<1
    done
}

@test "a kill or a full disk during add leaves the old filter, and two adds at once lose no key" {
    seq 10 | cms-bloom add filter
    cp filter before
    mkfifo feed
    start 'exec cms-bloom add filter <feed'
    exec 7>feed
    seq 500000 >&7
    kill -KILL $!
    fails_with 1 'cannot write' 'trap "" XFSZ; ulimit -f 100; seq 20 | cms-bloom add filter'
    cmp filter before
    equals "$(echo filter*)" filter
    for i in 1 2 3 4; do start "seq $i 4 400000 | cms-bloom add fresh >/dev/null"; done
    wait "${started[@]:1}"
    seq 400000 | cms-bloom check --all fresh
}

@test "checking one key reads little of a large filter" {
    echo a | cms-bloom add --bits 800000000 --hashes 3 filter
    read_bytes=$(bash -c 'cms-bloom check -q filter <<<a && grep rchar /proc/$$/io')
    ((${read_bytes#* } < 5000000 && $(stat -c %s filter) > 100000000))
}

@test "every kernel writes the same filter, which is that of version 1" {
    for kernel in $(kernels); do
        seq 20000 | CMS_KERNEL=$kernel cms-bloom add --capacity 100 "$kernel"
        equals "$(md5sum <"$kernel")" '9e21bc1f7176c0431fe3e48f2dea557b  -'
    done
}

@test "no row is lost for looking like a header or a comment, and a bad one keeps its place" {
    equals "$(printf 'ann,\nbob,3\n' | cms-bloom new --key 1 | xargs)" 'ann, bob,3'
    equals "$(printf 'colour,n\n#ff0000,1\n# note\n' | cms-bloom new --key colour)" '#ff0000,1'
    equals "$(printf 'word\ncat\nword\n' | cms-bloom new --key word | xargs)" 'cat word'
    echo Paris | cms-bloom add filter
    printf 'id,city\n1,Paris\n2,Oslo,x\n3,Paris\n' >in
    equals "$(cms-bloom check --flags --key city filter in | xargs)" '1 0 1'
    run -1 cms-bloom check --all --key city filter in
    run_line 'echo "{\"a\":1}" | cms-bloom new --key b'
    contains "$stderr" "there is no field 'b' among a"
}
