#!/usr/bin/env bats
# Real logs with known answers. Run with: make test-samples SAMPLES=DIRECTORY
load ../common

# beside EXPECTED ARGUMENT...: each expected report's seconds, updates and pairs, and then ours.
beside() {
    local expected=$CMS_SAMPLES/$1.expected.tsv
    shift
    paste "$expected" <(cd "$CMS_SAMPLES" && pipeline.sh "$@") | tail -n +2
}

# On the output of beside.
agrees() {
    awk -F'\t' '$1 != $6 || $2 != $4 || $3 != $5 || $7 < $3 { print; bad = 1 }
        END { exit bad || NR < 50 }'
}

@test "zeek-ssl.log: the overview, the incidents and an hourly report" {
    pipeline.sh "$CMS_SAMPLES/zeek-ssl.log" >screen
    (($(wc -l <screen) <= 70))
    contains "$(<screen)" 'by 10.164.94.120 100%'
    equals "$(pipeline.sh --tau 3000 --summary "$CMS_SAMPLES/zeek-ssl.log" | columns 3,5)" '238,26 1,2'
    equals "$(pipeline.sh --tau 3000 --every 1h "$CMS_SAMPLES/zeek-ssl.log" | columns 2 | tr ' ' '\n' | sort -n | tail -1)" 347
}

@test "cms-exact equals every expected file" {
    beside generator --exact --rate 2000 generator.csv | agrees
    beside generator-5700 --exact --rate 2000 --tau 5700 generator.csv | agrees
    beside zeek-ssl --exact --tau 3000 zeek-ssl.log | agrees
    beside zeek-dns --exact --tau 100 zeek-dns.jsonl | agrees
}

@test "so does the pipeline, and at_most is never under the truth" {
    beside generator --rate 2000 generator.csv | agrees
    beside generator-5700 --rate 2000 --tau 5700 generator.csv | agrees
    beside zeek-ssl --tau 3000 zeek-ssl.log | agrees
    beside zeek-dns --tau 100 zeek-dns.jsonl | agrees
}

@test "the HAProxy, Apache and IIS logs give their counts" {
    field() { rows "$CMS_SAMPLES/$1" | tr ' ' '\n' | cut -d, -f"$2" | sort | uniq -c; }
    equals "$(field haproxy.log 2 | xargs)" '1014 ProductionDeployment/GW1 1014 ProductionDeployment/GW2'
    equals "$(field apache-combined.log 3 | awk '{ rows += $1 } END { print rows, NR }')" '2000 409'
    equals "$(field iis.log 3 | awk '{ rows += $1 } END { print rows, NR }')" '338 25'
}

@test "the generator's hot servers are one group" {
    equals "$(pipeline.sh --rate 2000 --format json "$CMS_SAMPLES/generator.csv" | json '*map(" ".join, r[-1]["groups"])')" \
        '2 23 45 50 51 66 69 74 89 94'
}

@test "one client is behind the strongest pair in every Zeek report" {
    pipeline.sh --tau 3000 --list 1 --format json "$CMS_SAMPLES/zeek-ssl.log" >reports
    equals "$(json '{(c["client"], c["share"] > 0.9) for x in r if x["pairs"] for c in x["top"][0]["clients"][:1]}' <reports)" \
        "{('10.164.94.120', True)}"
    equals "$(json 'all(x["top"][0]["clients"] for x in r if x["pairs"])' <reports)" True
}

@test "a flood over the generator's last minute adds no false pair" {
    awk 'BEGIN { for (i = 0; i < 500000; i++) printf "%.6f,%d,200.0.0.%d\n", 70 + i * 0.00012, i % 100, i % 100 }' >flood
    cms-parse --rate 2000 --text "$CMS_SAMPLES/generator.csv" >calm
    equals "$(pipeline.sh --format json calm flood | json 'r[-1]["pairs"], *map(" ".join, r[-1]["groups"])')" \
        '45 2 23 45 50 51 66 69 74 89 94'
}

@test "the tweets give their tags, and the DNS log its queries" {
    tags='entities.hashtags[].tag'
    equals "$(cms-sample -n 1000 --each 'data[]' --tags "$tags" --format tsv "$CMS_SAMPLES/tweet-pages.jsonl" | columns 1-3)" \
        '414,BlackLivesMatter,269 414,PeoplesAssembly,43 414,ToriesOut,41'
    equals "$(cms-sample --tags "$tags" --top 1 --format tsv "$CMS_SAMPLES/tweets.jsonl" | columns 1-3)" \
        8,JuntosContraLaCovid19,4
    equals "$(cms-distinct --key query "$CMS_SAMPLES/zeek-dns.jsonl")" 327
    equals "$(cms-distinct --key client "$CMS_SAMPLES/apache-combined.log")" 409
    equals "$(cms-distinct --key client "$CMS_SAMPLES/iis.log")" 25
    equals "$(cms-distinct --key client "$CMS_SAMPLES/haproxy.log")" 11
}

@test "split into parts, exported and merged, the traces give the reports of the whole" {
    cms-parse --text --rate 2000 "$CMS_SAMPLES/generator.csv" >generator
    cms-parse --text "$CMS_SAMPLES/zeek-ssl.log" >zeek
    for trace in generator zeek; do
        pipeline.sh $trace >whole
        for parts in 2 7; do
            merged_in_parts $parts $trace | cms-sketch | cms-pairs --tau 3000 | cms-report | same_reports whole
        done
    done
}
