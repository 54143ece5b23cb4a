#!/usr/bin/env bats
# cms-gen.
# shellcheck disable=SC2154
load common

@test "the group decides how many servers are hot, and they share 64 clients for half their rows" {
    for entry in 26:10 2:15 5:30; do
        cms-gen --stdout --unpaced 50 2000 "${entry%:*}" | awk -F, -v hot="${entry#*:}" '
            { rows[NR] = $0; seen[$2]++; if ($1 !~ /^[0-9][0-9]?$/ || $2 >= 2 ^ 29) exit 1 }
            END {
                for (client in seen) shared += seen[client] > 9
                for (i in rows) { split(rows[i], f); if (seen[f[2]] > 9) { servers[f[1]]; n++ } }
                for (server in servers) count++
                exit !(NR == 100000 && shared == 64 && count == hot && (n / hot / 500 - 1) ^ 2 < 0.01)
            }'
    done
}

@test "the seed chooses the stream, and --dotted only respells it" {
    stream() { cms-gen --stdout --unpaced "$@" 1 500 26 | cms-parse --rate 1 --text | md5sum; }
    equals "$(stream --seed 5)" "$(stream --seed 5 --dotted)"
    [[ $(stream --seed 5) != $(stream --seed 6) ]]
}

@test "--zipf gives the commonest client its share" {
    top=$(cms-gen --stdout --unpaced --zipf 2 10 2000 26 | cut -d, -f2 | sort | uniq -c | sort -n | tail -1)
    awk '{ exit ($1 / 20000 / 0.95 / 0.608 - 1) ^ 2 > 0.001 }' <<<"$top"
}

@test "it serves one client at its pace, even one that closes its own half" {
    serve 0.5 1000 26
    fails_with 1 'cannot listen on 127.0.0.1' "cms-gen --port $PORT 1 1 1"
    before=${EPOCHREALTIME/[.,]/}
    nc -N 127.0.0.1 "$PORT" </dev/null | cmp - <(cms-gen --stdout --unpaced 0.5 1000 26)
    ((${EPOCHREALTIME/[.,]/} - before >= 490000))
    fails_with 2 'GROUP is missing' 'cms-gen 1 1'
}
