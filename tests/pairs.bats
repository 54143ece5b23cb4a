#!/usr/bin/env bats
# cms-pairs and cms-exact: counts, lists, groups and clients.
# shellcheck disable=SC2154,SC2016
load common

@test "both counters equal the definition, with gaps, disorder and a last slide off the interval" {
    { generate 11 300 --servers 12 --zipf 1; generate 5 300 --servers 9 | sed 's/^/10/'; } | tac >trace
    for setting in '4 2 30' '6 3 1' '1 1 4'; do
        read -r window every tau <<<"$setting"
        python3 "$ROOT/tests/brute_force.py" "$window" "$every" "$tau" <trace >expected
        has_lines 4 expected
        for mode in --exact --seed=1; do
            pipeline.sh $mode --window "$window" --every "$every" --tau "$tau" trace | cut -f1-3 | cmp - expected
        done
    done
}

@test "at_most misses no pair, and pairs is exact in every report" {
    generate 70 2000 >trace
    paste <(pipeline.sh --exact trace | cut -f2) <(pipeline.sh trace | cut -f2,4,7) | tail -n +2 |
        awk '$3 < $1 || $2 != $1 || $4 { bad = 1 } { over += $3 - $1 } END { exit bad || $2 != 45 || over < 10 }'
}

@test "at 20,000 rows a second the textbook count is every pair, and pairs settles at 45" {
    generate 62 20000 >trace
    equals "$(pipeline.sh --slide 2 trace | tail -1 | cut -f2,4,7)" $'45\t4950\t0'
    equals "$(pipeline.sh --slide 62 --window 62 --every 62 --estimator min trace | columns 2,4)" 4950,4950
}

@test "counters and products pass 16 and 32 bits without wrapping" {
    { repeat 70000 a,1; repeat 70000 b,1; seq 2 999 | sed 's/^/a,/'; } >trace
    for mode in --exact --seed=1 --hold=0; do
        equals "$(pipeline.sh $mode --tau 4890000000 trace | columns 2,4)" 1,1
        equals "$(pipeline.sh $mode --tau 4910000000 trace | columns 2,4)" 0,0
    done
}

@test "every kernel gives the same results, with narrow cells and with wide" {
    { generate 20 4000 --servers 37 --zipf 0.7; repeat 50000 15,3,1; } >trace
    for kernel in $(kernels); do
        for hold in 0 5000 all; do
            CMS_KERNEL=$kernel cms-sketch --window 10 --slide 5 --hold $hold trace | CMS_KERNEL=$kernel cms-pairs --list all --tau 50
        done >"$kernel"
        cmp portable "$kernel"
    done
    has_lines 18 portable
}

@test "--list gives names, similarity, bound, cosine and clients" {
    { repeat 3 a,1; repeat 4 a,2; repeat 4 b,1; repeat 3 b,::2; repeat 2 c,::2; echo d,9; } >trace
    for mode in --exact --seed=1; do
        run_line "pipeline.sh $mode --list all trace"
        equals "$(tail -1 <<<"$output" | cut -f2,10-15)" \
            $'-\t0\t12\t12\t12\t-\ta b 12 12 0.48 1 0.3333|0.0.0.1 1;b c 6 6 0.6 1 0.5|::2 1'
        equals "$(pipeline.sh $mode --cosine 0.5 --format json trace | json 'r[0]["groups"]')" "[['b', 'c']]"
        equals "$(pipeline.sh $mode --tau 0 trace | columns 2)" 6
    done
    fails_with 2 'give --tau or --cosine' 'cms-pairs </dev/null'
}

@test "the strongest pairs, quantiles and cosine count are the exact ones, or close with only sketches" {
    cms-gen --stdout --unpaced --zipf 0.8 60 2000 26 >trace
    for mode in --exact --seed=1 --hold=0; do
        pipeline.sh $mode --cosine 0.5 --list 5 --format json trace
    done >reports
    equals "$(json '[r[1][name] == r[0][name] for name in ("pairs", "p50", "p90", "max", "groups")]' <reports)" \
        '[True, True, True, True, True]'
    equals "$(json '{(a["similarity"], a["clients"]) == (b["similarity"], b["clients"]) for a, b in zip(r[0]["top"], r[1]["top"])}' <reports)" '{True}'
    equals "$(json 'abs(r[2]["pairs"] - r[0]["pairs"]) <= r[2]["unsure"], abs(r[2]["max"] / r[0]["max"] - 1) < 0.1' <reports)" 'True True'
}

@test "hot servers form one group with no dominant client" {
    generate 64 2000 >trace
    equals "$(pipeline.sh --tau 3000 --list 3 --format json trace | json '[len(g) for g in r[-1]["groups"]],
        0.01 < r[-1]["group_clients"][0][0]["share"] < 0.1')" '[10] True'
}

@test "a client that ties busy servers together is named, as an address or as text" {
    for client in 2001:db8::7 ann; do
        { generate 40 2000; for server in 1 2 3; do repeat 400 "30,$server,$client"; done; } >trace
        [[ $client == ann ]] && option=--text-clients
        pipeline.sh ${option:+"$option"} --tau 100000 --list 1 --format json trace >reports
        equals "$(json 'r[-1]["groups"], r[-1]["top"][0]["clients"][0]["client"], r[-1]["group_clients"][0][0]["share"] > 0.99' <reports)" \
            "[['1', '2', '3']] $client True"
    done
}

@test "under a flood from a client of its own at each server, the true pairs are found and few others" {
    generate 130 2000 >calm
    truth=$(pipeline.sh --exact --tau 3000 --list all --format json calm | json 'sorted((p["a"], p["b"]) for p in r[-1]["top"])')
    for span in 60 0.5; do
        awk -v span=$span 'BEGIN { for (i = 0; i < 500000; i++)
            printf "%.6f,%d,200.0.0.%d\n", 130 - span + i * span / 500000, i % 100, i % 100 }' >flood
        pipeline.sh --slide 2 --list all --tau 3000 --format json calm flood | tail -1 >report
        equals "$(json 'sorted((p["a"], p["b"]) for p in r[0]["top"])' <report)" "$truth"
        equals "$(json 'r[0]["pairs"], r[0]["at_most"] > 250' <report)" '45 True'
    done
}

@test "cms-pairs --every gives fewer results, and the same reports" {
    { generate 31 300 --servers 12 --zipf 1; generate 5 300 --servers 9 | sed 's/^/10/'; } >trace
    for option in '' '--every 6'; do
        # shellcheck disable=SC2086
        cms-sketch --window 8 trace | cms-pairs --tau 30 --list 2 $option | tee "results$option" |
            cms-report --every 6 --format json >"reports$option"
    done
    has_lines 6 reports
    cmp reports 'reports--every 6'
    (($(wc -l <'results--every 6') * 3 < $(wc -l <results)))
}

@test "with --every, the report of a gap still has every row before it" {
    { generate 13 300 --servers 3; generate 4 300 --servers 3 | sed 's/^/10/'; } >trace
    for mode in --seed=1 --exact; do
        pipeline.sh $mode --window 2 --every 10 --tau 1 --changes trace | columns 1-3 >"changes$mode"
    done
    contains "$(<changes--exact)" 3900,0,20
    cmp changes--seed=1 changes--exact
}

@test "--summary and --changes refuse a --reach that they would not show" {
    for option in --summary --changes; do
        fails_with 2 'would miss the clients of --reach' "echo 0,a,1 | pipeline.sh --reach 2 $option -"
    done
}

@test "in one window, clients that called once still count towards cosine, jaccard and the totals" {
    { seq -f a,%.0f 300000; seq -f b,%.0f 200001 500000; seq -f c,%.0f 500000 599999; } >rows
    pipeline.sh --tau 1 --list all --format json rows >report
    equals "$(json 'r[0]["updates"], [(p["similarity"], p["shared"], round(p["jaccard"], 2), round(p["cosine"], 2)) for p in r[0]["top"]]' <report)" \
        '700000 [(100000, 100000, 0.2, 0.33), (1, 1, 0, 0)]'
}
