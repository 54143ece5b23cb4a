#!/usr/bin/env bats
# --where, --since, --until and --client-prefix.
# shellcheck disable=SC2154,SC2016
load common

table() {
    awk 'BEGIN { srand(1); print "time,server,client,dpt"
        for (i = 0; i < 300000; i++)
            printf "%d,s%d,%d.0.%d.%d,%d\n", 1600000000 + i / 100, rand() * 5, 60 + rand() * 3, rand() * 3, rand() * 9, 20 + rand() * 4 }' >in
}

# chooses AWK_CONDITION OPTION...: the rows are those that awk picks, from CSV and from JSON.
chooses() {
    awk -F, -v OFS=, "NR > 1 && ($1) { print \$1, \$2, \$3 }" in | sort >expected
    has_lines 1000 expected
    shift
    for file in in in.json; do
        cms-parse --text "$@" $file | grep -v '^#' | sort | cmp - expected
    done
}

@test "conditions on any field, on networks and on time pick the rows that awk does" {
    table
    awk -F, 'NR > 1 { printf "{\"time\":%s,\"server\":\"%s\",\"client\":\"%s\",\"dpt\":%s}\n", $1, $2, $3, $4 }' in >in.json
    chooses '($4 == 22 || $4 == 20) && $3 !~ /^61/' --where dpt=22,20 --where 'client!=61.0.0.0/8'
    chooses '$3 ~ /^60.0.[01]/ || $3 == "62.0.1.1"' --where client=60.0.0.0/23,62.0.1.1,::/0
    chooses '$2 != "s1" && $3 ~ /[12]$/' --where 'server!=s1' --where 'client~[12]$'
    chooses '$2 !~ /[03]/' --where 'server!~[03]'
    chooses '$1 >= 1600000100 && $1 < 1600002000' --since 2020-09-13T12:28:20Z --until 1600002000
    equals "$(pipeline.sh --where dpt=22 --where server=s1,s2 --every 3000 in | tail -1 | cut -f1)" "$(grep -c ',s[12],.*,22$' in)"
}

@test "every tool that reads text chooses alike" {
    table
    options=(--where dpt=22 --where client=60.0.0.0/8 --until 1600000100)
    awk -F, '$4 == 22 && $3 ~ /^60/ && $1 < 1600000100' in >expected
    equals "$(cms-distinct --exact "${options[@]}" in | columns 2)" "$(sort -u expected | wc -l)"
    equals "$(cms-distinct --key client --client-prefix 24 "${options[@]}" in)" 3
    cms-bloom new "${options[@]}" - in | cmp - <(awk '!seen[$0]++' expected)
    equals "$(cms-bloom new --where server=s1 - in | cut -d, -f2 | sort -u)" s1
    cms-sample -n 9999 "${options[@]}" in | sort | cmp - <({ head -1 in; cat expected; } | sort)
}

@test "a network counts as one client" {
    printf 'a,%s\n' 10.1.2.3 10.1.3.255 2001:db8:0:1f::9 10.1.2.4 2001:db8:0:1f::9 >in
    equals "$(rows --client-prefix 23,60 --where 'client!=::ffff:10.1.2.4' in)" 'a,10.1.2.0 a,10.1.2.0 a,2001:db8:0:10:: a,2001:db8:0:10::'
    equals "$(rows --client-prefix 0 --where client=2001:db8::/32,10.1.2.3 in)" 'a,0.0.0.0 a,2001:db8:0:1f::9 a,2001:db8:0:1f::9'
}

@test "a condition that makes no sense is an error that says why" {
    printf 'server,client,dpt\na,1,22\n' >in
    fails_with 1 "no field 'port' among server, client, dpt" 'cms-parse --where port=22 in'
    fails_with 1 "no field 'port'" "echo '{\"host\":\"a\",\"ip\":1}' | cms-parse --where port=22"
    fails_with 1 'which field is the time' 'cms-parse --since 2020-01-01 in'
    fails_with 1 'no row meets --where' 'cms-parse --where dpt=23 in >/dev/null'
    fails_with 2 'takes FIELD=A,B' 'cms-parse --where dpt in'
    fails_with 2 'is not a network' 'cms-parse --where client=10.0.0.0/33 in'
    fails_with 2 'is not an address' 'cms-parse --where client!=1.2.3 in'
    fails_with 2 '--since takes a time' 'cms-parse --since 2025-02-30 in'
    fails_with 1 'give a whole date' 'echo 2025-05-17T10:00:00Z,a,1 | cms-parse --since 2026'
    fails_with 1 'no row meets' 'echo 2025-05-17T10:00:00Z,a,1 | cms-parse --since 20250518 >/dev/null'
    fails_with 2 'such as 24 or 24,64' 'cms-parse --client-prefix 64 in'
}
