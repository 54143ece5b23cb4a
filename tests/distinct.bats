#!/usr/bin/env bats
# cms-distinct.
# shellcheck disable=SC2154,SC2016
load common

# within FRACTION ESTIMATE TRUTH
within() {
    awk -v most="$1" -v a="$2" -v b="$3" 'BEGIN { exit (a / b - 1) ^ 2 > most ^ 2 }' || { echo "$2 is not near $3"; return 1; }
}

@test "it prints one number, which is exact when small" {
    equals "$(printf 'a\nb\r\na\n\nb\n#c' | cms-distinct)" 3
    equals "$(cms-distinct </dev/null)" 0
    within 0.015 "$(cat <(seq 300000) <(seq 200000) | cms-distinct)" 300000
    within 0.3 "$(seq 30000 | cms-distinct --method fm --groups 5 --group-size 32)" 30000
    equals "$(seq 5000 | cms-distinct --exact | cut -f2 | xargs)" 'exact 5000'
}

@test "--key and --by count each group's values" {
    printf 'site,user\na,ann\n=b,ann\na,bob\na,ann\na,\n,cy\n' >in
    equals "$(cms-distinct --key user in)" 3
    equals "$(cms-distinct --key user --by site in | paste -sd' ')" $'group\tdistinct a\t2 -\t1 %3Db\t1'
    equals "$(cms-distinct --key 2 --by 1 --format json in | json 'r[2]')" "{'group': '=b', 'distinct': 1}"
    equals "$(printf 'a b\nc d\ne b\n' | cms-distinct --key 1)" 3
    equals "$(echo '{"t":["a","b","a"]}' | cms-distinct --key 't[]')" 2
}

@test "windows agree with counts made by awk, whatever the order of the file" {
    generate 60 2000 --zipf 0.9 | tac >trace
    cms-distinct --key 3 --window 30 --slide 10 --exact trace | tail -n +2 >counts
    equals "$(cut -f1 counts | xargs)" '10 20 30 40 50 60'
    while read -r seconds estimate exact; do
        equals "$exact" "$(awk -F, -v end="$seconds" '$1 >= end - 30 && $1 < end && !seen[$3]++' trace | wc -l)"
        within 0.015 "$estimate" "$exact"
    done <counts
}

@test "CSV with --exact and a window has the spreadsheet's header and times" {
    printf '%s\n' '{"time":1588282731,"city":"a"}' '{"time":1588282737,"city":"b"}' >in
    equals "$(cms-distinct --key city --window 4 --slide 2 --exact --format csv in | sed -n '1p;$p')" \
        $'Time,Ground Truth,Estimation\n2020-04-30 21:38:58,1,1'
    equals "$(seq 6 | cms-distinct --window 2 --rate 2 | columns 1,2)" '1,2 2,4 3,4'
    seq 3 >untimed
    fails_with 2 'give --time or --rate' 'cms-distinct --window 2 untimed'
}

@test "rows keep coming while a live input is silent" {
    mkfifo feed
    start 'exec cms-distinct --window 0.4 --slide 0.2 <feed >counts'
    exec 7>feed
    printf 'a\nb\n' >&7
    wait_until 10 grep -qP '\t2$' counts
    wait_until 10 bash -c 'tail -1 counts | grep -qP "\t0$"'
}

@test "memory does not grow with the input, and small groups cost little" {
    not_sanitized
    within 0.015 "$(seq 5000000 | (ulimit -d 10000; cms-distinct))" 5000000
    equals "$(seq 50000 | sed 's/$/,x/' | (ulimit -d 60000; cms-distinct --by 1 --key 2) | wc -l)" 50001
}

@test "a large file is read in halves with the result of reading it whole" {
    seq 900000 | sed 's/.*/{"k":&}/; 800000s/}//' >in
    run_line 'cms-distinct --key k --exact in'
    equals "$output" "$(cms-distinct --key k --exact <in)"
    contains "$output$stderr" $'\t899999cms-distinct: in: line 800000:'
}

@test "bounds hold the truth, for a count and for the overlap of two" {
    seq 60000 >first
    seq 40001 150000 >second
    for seed in {1..8}; do
        for method in ull fm; do
            for part in first second; do
                cms-distinct --seed "$seed" --method $method --save $part.saved --bounds --format json $part >$part.json
            done
            cms-distinct --overlap --format json first.saved second.saved | cat first.json - |
                json 'r[0]["low"] <= 60000 <= r[0]["high"], r[1]["low"] <= 20000 <= r[1]["high"], r[1]["high"] - r[1]["low"] < 6000' >verdict
            equals "$(<verdict)" "True True $([[ $method == ull ]] && echo True || echo False)"
        done
    done
    seq 5 | cms-distinct --save five
    seq 4 9 | cms-distinct --save six
    equals "$(cms-distinct --overlap five six | columns 1-7)" 2,2,2,5,6,9,0.2222
}

@test "a long window slides by a sixtieth, and one of many slides stays exact with late rows" {
    seq -f '%.0f,a' 1700006400 3600 1700870400 >sparse
    equals "$(cms-distinct --time 1 --key 2 --window 1d sparse | wc -l)" 602
    awk 'BEGIN { srand(1); for (i = 0; i < 3000; i++) print int(i / 10 - (i % 10 != 5 ? 0 : rand() * (i < 600 ? 0 : 45))) ",g" i % 2 ",k" int(rand() * 400) }' >trace
    cms-distinct --time 1 --by 2 --key 3 --window 50 --exact --lateness 0 trace | tail -n +2 | sort >counts
    python3 - <<'END' | sort | cmp - counts
rows = [line.strip().split(",") for line in open("trace")]
for end in range(1, 301):
    for group in ("g0", "g1"):
        count = len({key for time, its, key in rows[:end * 10]
                     if its == group and end - 50 <= int(time) < end})
        print(end, group, count, count, sep="\t")
END
}
