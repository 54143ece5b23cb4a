#!/usr/bin/env bats
# cms-topk.
# shellcheck disable=SC2154,SC2016
load common

# skewed LINES KEYS
skewed() {
    awk -v lines="$1" -v keys="$2" 'BEGIN { srand(1); while (lines--) print "key" int(keys ^ rand()) }'
}

by_sorting() {
    LC_ALL=C sort | uniq -c | LC_ALL=C sort -k1,1nr -k2 | awk -v OFS='\t' '{ print $2, $1, 0 }'
}

@test "it equals sort and uniq up to 100,000 keys, from a file or a pipe, and says so" {
    { seq -f key%.0f 100000; skewed 600000 100000; } >in
    by_sorting <in >expected
    run_line 'cms-topk -n all in | tail -n +2 | cmp - expected && cat in | cms-topk -n 20 | tail -n +2 | cmp - <(head -20 expected)'
    equals "$status $stderr" '0 '
    equals "$(cms-topk -n 1 --format table in | xargs)" "count error key $(cut -f2 expected | sed 1q) 0 key1 These counts are exact."
    equals "$(cms-topk </dev/null)" $'key\tcount\terror'
}

@test "past its capacity every count is within its error, and no key above the stated one is missed" {
    { skewed 600000 1000000; repeat 3000 late; } >in
    by_sorting <in >truth
    split -n l/3 in part-
    for part in part-a?; do cms-topk --capacity 2k --save "$part.saved" "$part" &>/dev/null; done
    for line in 'in' '<in' '--merge part-*.saved'; do
        run_line "cms-topk --capacity 2k -n all $line >found"
        floor=$(grep -oP 'up to \K\d+' <<<"$stderr")
        ((floor < 603000 * 2 / 2000))
        awk -v floor="$floor" 'NR == FNR { count[$1] = $2; error[$1] = $3; next }
            $1 in count ? $2 < count[$1] || $2 > count[$1] + error[$1] : $2 > floor { print; wrong = 1 } END { exit wrong }' found truth
        equals "$(sed -n 2,6p found)" "$(head -5 truth)"
    done
}

@test "--weight sums a field, and --by gives a list for each group" {
    printf '%s\n' site,user,bytes b,ann,5 a,bob,1.5 a,ann,1 a,bob,- a,cy,0.25 a,bob,2 a,cy,x >in
    run_line 'cms-topk -n 2 --by site --key user --weight bytes --save saved in'
    equals "$(columns 1-4 <<<"$output")" 'a,bob,3.5,0 a,ann,1,0 b,ann,5,0'
    contains "$stderr" "line 8: its weight 'x' is not a number"
    cp saved other
    equals "$(cms-topk -n 1 --merge --format json saved other ./saved | json 'r')" \
        "[{'group': 'a', 'key': 'bob', 'count': 7, 'error': 0}, {'group': 'b', 'key': 'ann', 'count': 10, 'error': 0}]"
    cms-topk --save plain in >/dev/null
    fails_with 1 'they differ in' 'cms-topk --merge saved plain'
    fails_with 1 'cut short' 'head -c -1 saved | cms-topk --merge'
}

@test "between semicolons a weight may have a decimal comma, and a thousands point is not taken for one" {
    printf '%s\n' 'key;size' 'a;1,5' 'a;0.125' 'a;2.25' 'a;4.976' >in
    run_line 'cms-topk --key key --weight size in'
    equals "$(columns 1,2 <<<"$output")" a,3.875
    contains "$stderr" "line 5: its weight '4.976' could have a fraction or be in thousands"
}

@test "windows agree with awk, and --every alone counts from the start" {
    generate 20 500 --zipf 1.1 | tac >trace
    cms-topk -n 3 --time 1 --key 3 --window 6 --every 2 trace >lists
    for end in {2..20..2}; do
        awk -F, -v end="$end" '$1 >= end - 6 && $1 < end { print $3 }' trace | by_sorting | sed -n "1,3s/^/$end\t/p"
    done | cmp - <(tail -n +2 lists)
    equals "$(printf '%s\n' a a b b b | cms-topk -n 1 --every 2 --rate 1 | columns 1-3)" '2,a,2 4,a,2 6,b,3'
    equals "$(printf '%s\n' 0,g,a 0,h,a 1,g,a | cms-topk --time 1 --by 2 --key 3 --window 1 | columns 1-4)" '1,g,a,1 1,h,a,1 2,g,a,1'
}

@test "a window past its capacity keeps its bounds, and is exact again afterwards" {
    awk 'BEGIN { srand(1); for (i = 0; i < 200000; i++) print int(i / 10000) ",k" int((i < 100000 ? 100000 : 50) ^ rand()) }' >trace
    cms-topk -n 40 --capacity 500 --time 1 --key 2 --window 5 trace >lists 2>/dev/null
    awk -F'[,\t]' 'NR == FNR { for (end = $1 + 1; end <= $1 + 5; end++) truth[end, $2]++; next }
        FNR > 1 && (truth[$1, $2] < $3 || truth[$1, $2] > $3 + $4 || ($1 >= 15 && $4)) { print; wrong = 1 }
        FNR > 1 && $4 { doubted = 1 } END { exit wrong || !doubted }' trace lists
}

@test "lists keep coming while a live input is silent" {
    mkfifo feed
    start 'exec cms-topk --every 0.1 <feed >lists'
    exec 7>feed
    printf 'a\na\n' >&7
    wait_until 10 has_lines 4 lists
    equals "$(tail -1 lists | cut -f2-)" $'a\t2\t0'
}

@test "keys stay text in every format" {
    { printf '=1+1\nGET /a b, "c"\n\033[2J\ncaf\xe9\n-5\n'; printf '%05000d\n' 1 2; } >in
    equals "$(cms-topk in | cut -f1 | grep -v ^00 | paste -sd'|')" 'key|\x1B[2J|-5|\x3D1+1|GET /a b, "c"|caf\xE9'
    equals "$(cms-topk --format json in | json 'sorted(len(x["key"]) for x in r)')" '[2, 4, 4, 7, 13, 4000, 4000]'
    contains "$(cms-topk --format csv in)" '"GET /a b, ""c""",1,0'
}

@test "memory does not grow with the input" {
    not_sanitized
    equals "$( (seq 3000000; repeat 500 x) | (ulimit -d 30000; cms-topk -n 1 2>/dev/null) | columns 1,2)" x,500
}
