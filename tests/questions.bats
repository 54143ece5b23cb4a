#!/usr/bin/env bats
# Clients in common, reach, one window for all, and the defaults that follow from other options.
# shellcheck disable=SC2154
load common

# pooled ROWS CLIENTS: 40 seconds in which each of 24 servers draws on a stretch of the clients.
pooled() {
    awk -v rows="$1" -v clients="$2" 'BEGIN { srand(1); for (i = 0; i < rows; i++) { s = int(rand() * 24)
        printf "%.3f,s%d,%d\n", i * 39.99 / rows, s, 1 + (s + rand() * (3 + s % 5)) * clients / 30 } }'
}

@test "--shared, --jaccard and --reach agree with the definitions, alone and together" {
    pooled 20000 3000 >trace
    for limits in '1 40 0 4' '1 1 0.08 3' '70 30 0.05 5'; do
        read -r tau shared jaccard reach <<<"$limits"
        python3 "$ROOT/tests/brute_force.py" 10 2 "$tau" "$shared" "$jaccard" "$reach" <trace >expected
        (($(cut -f2 expected | sort -u | wc -l) > 5))
        asked=(--window 10 --tau "$tau" --shared "$shared" --reach "$reach")
        [[ $jaccard == 0 ]] || asked+=(--jaccard "$jaccard")
        pipeline.sh "${asked[@]}" trace | cut -f1-3,10 | cmp - expected
        pipeline.sh --exact --list 3 "${asked[@]}" trace | cut -f1-3,14 | cmp - expected
    done
}

@test "a listed pair has its shared clients and Jaccard index, and a sweep shows in reach" {
    { repeat 5 1,a,1; printf '%s\n' 2,b,1 2,a,2 3,b,2 3,b,3 4,a,4 900,{a,b,c,d},::9; } >trace
    pipeline.sh --window all --jaccard 0.6 --reach 3 --list all --format json trace >report
    equals "$(json '[(x["seconds"], x["pairs"], x["unsure"]) for x in r]' <report)" '[(900, 2, 0)]'
    equals "$(json '[(p["a"], p["similarity"], p["shared"], p["jaccard"]) for p in r[0]["top"]]' <report)" \
        "[('a', 7, 3, 0.6), ('c', 1, 1, 1)]"
    equals "$(json 'r[0]["reach"]' <report)" "[{'client': '::9', 'servers': 4, 'requests': 4}]"
    contains "$(pipeline.sh --window all --reach 2 --format table trace)" $'client ::9  servers 4  requests 4\n    client 0.0.0.1  servers 2  requests 6'
    fails_with 2 'from 2 to' 'pipeline.sh --reach 1 trace'
}

@test "past the hold, the true counts are within unsure" {
    pooled 300000 150000 >trace
    for limits in '1000 0' '1 0.08'; do
        read -r shared jaccard <<<"$limits"
        read -r _ pairs _ reached < <(python3 "$ROOT/tests/brute_force.py" 40 40 1 "$shared" "$jaccard" 3 <trace | tail -1)
        ((pairs > 10 && reached > 10))
        for seed in 1 2 3 4; do
            pipeline.sh --window all --hold 60000 --seed $seed --shared "$shared" --jaccard "${jaccard/%0/1e-6}" --reach 3 --format json trace 2>/dev/null |
                json "[(abs(x['pairs'] - $pairs) <= x['unsure'] < 30, x['reached'] < $reached <= x['reached'] + x['reach_unsure'] < 2 * $reached) for x in r]" >verdict
            equals "$(<verdict)" '[(True, True)]'
        done
    done
}

@test "--window all gives one report, the same from a pipe in any order and through exports" {
    pooled 5000 300 >trace
    pipeline.sh --window all --every 5 --tau 100 --list 2 trace >expected
    equals "$(columns 1-3 <expected)" "$(python3 "$ROOT/tests/brute_force.py" 40 40 100 <trace | columns 1-3)"
    tac trace | pipeline.sh --window all --tau 100 --list 2 - | cmp - expected
    merged_in_parts 3 trace | cms-sketch --window all | cms-pairs --tau 100 --list 2 | cms-report | cmp - expected
    fails_with 2 'keep an --export' 'pipeline.sh --window all --state state trace'
}

@test "a long --every lengthens the window, and a long window its slide" {
    printf '%s\n' 10,a,1 3000,b,1 7000,c,2 >trace
    equals "$(pipeline.sh --tau 1 --every 1h trace | columns 2,3 | cut -d' ' -f1)" 1,3600
    pacing() { cms-exact --tau 1 "$@" trace | sed -n '1s/.*window=\(.*\) slide=\(.*\) tau.*/\1 \2/p'; }
    equals "$(pacing --window 10m), $(pacing --window 1h), $(pacing --window 1d), $(pacing --window 601)" '600 1, 3600 60, 86400 1440, 601 1'
    equals "$(pacing --window 1h --every 90), $(pacing --every 30), $(pacing --every 1h --slide 5)" '3600 45, 60 1, 3600 5'
    equals "$(pipeline.sh --window 1h --tau 1 trace | columns 3 | cut -d' ' -f1-2)" '60 120'
}

@test "a state file keeps the slide that it was made with" {
    echo 10,a,1 | pipeline.sh --window 1h --slide 1 --state state - >/dev/null
    equals "$(echo 21,b,1 | pipeline.sh --window 1h --tau 1 --state state - | columns 2)" 1
}

@test "--list limits the groups that are shown, and not those that change" {
    printf '%s\n' 0,{a,b,c},1 0,{d,e},2 0,{f,g},3 >trace
    equals "$(pipeline.sh --tau 1 --list 2 --format json trace | json 'r[0]["groups"]')" "[['a', 'b', 'c'], ['d', 'e']]"
    contains "$(pipeline.sh --tau 1 --list 1 --format table trace)" 'and 2 more groups'
    equals "$(pipeline.sh --tau 1 --list 1 --changes --format json trace | json 'len(r[0]["changes"])')" 3
}

@test "a list of millions is written in pieces, and whole" {
    seq -f '0,server%g,1' 1500 >trace
    cms-exact --list all --slide 2 trace >results
    /usr/bin/time -f %M -o memory cms-report --format csv --every 4 results >report
    equals "$(tr ';' '\n' <report | grep -c ' 1 1 1 1 1|0.0.0.1 1')" $((1500 * 1499 / 2))
    equals "$(tr -cd '"' <report)" '""""'
    [[ $CMS_SANITIZED ]] || (($(<memory) < 50000))
    sed '2s/server1499,server1500,1/&x/' results >damaged
    fails_with 1 malformed 'cms-report damaged >/dev/null'
}
