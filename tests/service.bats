#!/usr/bin/env bats
# Running unattended: time, input that comes twice, sources that go away, and monitoring.
# shellcheck disable=SC2154,SC2016
load common

# both FIRST LAST: a and b each get a request from one client in each of those seconds.
both() {
    seq -f '%.0f,a,7' $((1700000000 + $1)) $((1700000000 + $2)) | sed 'p; s/,a,/,b,/'
}

similarity() {
    pipeline.sh --list 1 --format json "$@" | json 'r[-1]["max"]'
}

metric() {
    awk -v name="$1" '$1 == name { print $2 }' cms.prom
}

# recipe TITLE [NUMBER]: a block of the manual, as it is to be typed.
recipe() {
    sed -n "/^\.Ss $1/,/^\.S[sh] /p" "$ROOT/man/cms-service.7" |
        awk -v wanted="${2:-1}" '/^\.Ed/ { on = 0 } on; /^\.Bd/ { on = ++seen == wanted }' |
        sed "s/\\\\e/\\\\/g; s,/usr/local/bin/cms-pipeline,$ROOT/pipeline.sh,; s,/var/lib/cms,$PWD,"
}

haproxy_line() {
    printf '10.0.0.1:5000 [01/Jan/2020:00:00:00.000] www web/%s 0/0/0/1/1 200 9 - - ---- 1/1/0/0/0 0/0 "GET / HTTP/1.1"\n' "$@"
}

@test "a month with restarts and gaps equals a naive count, in flat memory" {
    python3 "$ROOT/tests/month.py" ${CMS_SANITIZED:+--any-memory}
}

@test "a reader that stalls is not silence" {
    awk -v start=$((EPOCHSECONDS - 7200)) 'BEGIN { for (i = 0; i < 300000; i++) print start + int(i / 100) ",s" i % 2 ",7" }' >log
    # The stall is what is being tested.
    cms-parse --text < <(cat log) | { sleep 2.5; cat; } | cmp - <(cms-parse --text --lateness 0 log)
}

@test "one wild time does not move the saved window, from a pipe or a file, in either run" {
    for wild in 1900000000 1700000040 100000000; do
        for source in - log; do
            rm -f state
            { both 0 4; echo $wild,z,1; both 5 9; } | tee log | pipeline.sh --state state $source &>/dev/null
            echo 1950000000,z,1 | pipeline.sh --state state - >/dev/null
            { both 10 14; echo 100000001,z,1; both 15 19; } >log
            equals "$(similarity --state state $source < <(cat log))" 400
        done
    done
}

@test "a site that is ahead and first does not make the others late" {
    mkfifo ahead b c
    site() { start "exec cms-sketch --export --slide 0.2 >$1 < <(while echo \$((EPOCHSECONDS + $2)),$1,1; do sleep 0.1; done)"; }
    site ahead 3600
    start 'cms-merge --wait 0.5 ahead b c 2>messages | cms-sketch | cms-pairs --tau 1 | cms-report --every 0.2 >reports'
    wait_until 10 grep -q 'ahead b c' reports
    site b 0
    site c 0
    has_their_pair() { [[ $(tail -1 reports | cut -f2,5,8) == $'1\t2\t0' ]]; }
    wait_until 10 has_their_pair
}

@test "a file given twice, or a copy of it, counts once" {
    both 0 9 | tee a.csv copy.csv | gzip >a.csv.gz
    both 0 12 >grown.csv
    { both 0 0; both 11 11; } >other.csv
    for again in ./a.csv copy.csv a.csv.gz; do
        equals "$(similarity a.csv $again 2>messages) $(<messages)" "100 cms-parse: left out $again, since it repeats a.csv"
    done
    equals "$(similarity grown.csv a.csv) $(similarity a.csv other.csv)" '169 144'
    fails_with 1 'give only the longer one' 'pipeline.sh a.csv grown.csv'
    echo '10.0.0.1 - - [01/Jan/2020:00:00:00 +0000] "GET /" 200 1' | tee a.log >b.log
    equals "$(similarity a.log b.log a.log)" 1

    cms-sketch --export --name east a.csv | tee a.cms >copy.cms
    cms-merge a.cms copy.cms 2>messages | cmp - <(cms-merge a.cms)
    contains "$(<messages)" 'left out copy.cms'
    fails_with 1 'repeats what east has sent' 'cms-merge a.cms <(cat a.cms) >/dev/null'
}

@test "across a restart, rows that were saved are refused or counted once" {
    both 0 9 >log
    for slide in 1 1m; do
        rm -f state
        saving=(--window 1h --slide "$slide" --state state)
        pipeline.sh "${saving[@]}" log >/dev/null
        fails_with 1 'would count twice' "pipeline.sh ${saving[*]} log"
        equals "$(both 0 10 | similarity "${saving[@]}" - 2>messages)" 121
        contains "$(<messages)" 'left out 20 rows'
        equals "$(both 8 11 | similarity "${saving[@]}" -)" 144
        equals "$(both 11 11 | tac | similarity "${saving[@]}" -)" 169
    done
}

@test "a last line with no newline counts, with a word if it may have been cut" {
    for entry in '10.0.0.1:'"'10.0.0.1' is not whole" 10.0.0.123: '"10.0.0.1":'; do
        printf '1,a,10.0.0.9\n1,b,%s' "${entry%%:*}" >log
        for line in 'cms-parse --text log' 'cat log | cms-parse --text'; do
            run_line "$line"
            contains "$output" 1,b,10.0.0.1
            if [[ ${entry#*:} ]]; then contains "$stderr" "${entry#*:}"; else equals "$stderr" ''; fi
        done
    done
}

@test "tail's headers change the file, and each keeps its own format" {
    line() { echo "10.0.0.$1 - - [01/Jan/2020:00:00:0$1 +0000] \"GET /\" 200 1"; }
    {
        printf '==> logs/a.log <==\n%s\n\n==> empty <==\n\n==> b.csv <==\nclient,server,time\n' "$(line 1)"
        printf '\n==> logs/c.log.1 <==\n%s\n\n==> b.csv <==\n10.0.0.3,b,2020-01-01T00:00:03Z\n' "$(line 2)"
        printf '\n==> logs/a.log <==\n%s\n\n==> b.csv <==\n10.0.0.5,b,2020-01-01T00:00:05Z\n' "$(line 4)"
    } >tailed
    expected=$(printf '157783680%s\n' 1,a.log,10.0.0.1 2,c.log,10.0.0.2 3,b,10.0.0.3 4,a.log,10.0.0.4 5,b,10.0.0.5 | xargs)
    equals "$(rows --strict tailed)" "$expected"
    equals "$(dd bs=1 status=none <tailed | rows --strict)" "$expected"
}

# Sends each argument to one client in turn, and hangs up at once on a half-close.
serve_in_turn() {
    cat >server.py <<'END'
import select, socket, sys
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
for text in sys.argv[1:]:
    with server.accept()[0] as client:
        for line in text.splitlines(True):
            if not select.select([client], [], [], 0.1)[0]:
                client.sendall(line.encode())
END
    rm -f port
    python3 server.py "$@" >port 3>&- &
    started+=($!)
    wait_until 10 test -s port
}

@test "every flavour of nc reads to the end from a server that hangs up on a half-close" {
    needs nc.openbsd nc.traditional ncat busybox
    mkdir bin
    for flavour in nc.openbsd nc.traditional ncat busybox; do
        ln -sf "$(command -v $flavour)" bin/nc
        serve_in_turn $'0,a,1\n0,b,1\n0,c,1\n'
        run_line "PATH=$PWD/bin:\$PATH pipeline.sh --tau 1 127.0.0.1 $(<port)"
        equals "$flavour $status $stderr $(columns 1,2 <<<"$output")" "$flavour 0  3,3"
        wait $!
        fails_with 1 refused "PATH=$PWD/bin:\$PATH pipeline.sh 127.0.0.1 $(<port)"
    done
}

@test "--reconnect keeps the window, drops a line that was cut, and says so once" {
    serve_in_turn $'a,bob\nb,al\nb,bob\nb,al' $'c,bob\n' $'d,bob\n'
    start "exec pipeline.sh --reconnect --text-clients --tau 1 --slide 0.1 --every 0.1 127.0.0.1 $(<port) >reports 2>messages"
    wait_until 20 grep -qP '^5\t6\t' reports
    kill $!
    wait $! || equals $? 143
    equals "$(grep -c reconnect messages) $(grep -c 'cut off' messages) $(wc -l <messages)" '1 1 2'
}

@test "made-up data never goes to a file or an alert" {
    mkdir bin
    printf '#!/bin/sh\necho Connection refused >&2; exit 1\n' >bin/nc
    chmod +x bin/nc
    for option in '--output file' '--state file' --changes; do
        fails_with 1 "must not go to ${option% *}" "PATH=$PWD/bin:\$PATH pipeline.sh $option"
    done
    [[ ! -e file ]]
}

@test "Prometheus sees a silent source and bad rows, and no series twice" {
    needs promtool
    mkfifo feed
    start 'exec pipeline.sh --tau 1 --list all --slide 0.1 --every 0.1 --format prom --output cms.prom - <feed 2>/dev/null'
    exec 7>feed
    printf '%s\n' $'a\x01,1' 'a\x01,1' b,1 nonsense >&7
    is_stale() { (($(metric cms_last_report_timestamp_seconds | cut -d. -f1) > $(metric cms_last_row_timestamp_seconds | cut -d. -f1) + 1)); }
    wait_until 10 is_stale
    exec 7>&-
    wait $!
    equals "$(metric cms_bad_rows_total) $(metric cms_late_rows_total) $(metric cms_pairs)" '1 0 3'
    ((EPOCHSECONDS - $(metric cms_last_report_timestamp_seconds | cut -d. -f1) < 30))
    promtool check metrics <cms.prom
    equals "$(grep -v '^#' cms.prom | cut -d' ' -f1 | sort | uniq -d)" ''
    printf '%s\n' 'cms-results 1 clock=trace window=1 slide=1 merged=1 list=1' 'slide time=2 updates=1 missing=x,x' end >results
    equals "$(cms-report --format prom results | grep -c '^cms_input_missing')" 1
}

@test "after a restart, --changes announces only what has changed" {
    changes() { pipeline.sh --tau 1 --changes --state state --format json - | json '[c["change"] + " " + "".join(c["servers"]) for x in r for c in x["changes"]]'; }
    equals "$(both 0 3 | changes)" "['formed ab']"
    equals "$(printf '1700000005,%s,9\n' x y | changes)" "['formed xy']"
    equals "$(echo 1700000063,z,1 | changes)" "['ended ab']"
    rm state
    equals "$(printf '1700000005,%s,9\n' x y | changes)" "['formed xy']"
}

@test "locks are on descriptors open for writing, as NFS needs" {
    mkfifo feed
    for line in 'cms-bloom add filter' 'cms-sketch --state state --readers 0'; do
        start "exec $line <feed >/dev/null"
        exec 7>feed
        echo 1,a,1 >&7
        locks_for_writing() { grep -ls FLOCK /proc/"$1"/fdinfo/* | xargs -r grep -h flags | grep -q '[12]$'; }
        wait_until 10 locks_for_writing $!
        exec 7>&-
        wait $!
    done
}

@test "the recipes for systemd and Prometheus" {
    needs systemd-analyze promtool
    recipe systemd >cms.service
    run_line 'systemd-analyze verify ./cms.service'
    equals "$status $(grep -c cms.service <<<"$stderr")" '0 0'
    serve --unpaced --timed 4 100 26
    STATE_DIRECTORY=$PWD start "exec $(sed -n '/^ExecStart/,/9000/ { s/ExecStart=//; s/localhost 9000/127.0.0.1 $PORT/; p }' cms.service) 2>/dev/null"
    wait_until 10 test -s cms.prom -a -s window
    recipe Prometheus >rules.yml
    promtool check rules rules.yml
    grep -o 'cms_[a-z_]*' rules.yml | while read -r name; do [[ $(metric "$name") ]]; done
}

@test "the recipes for rsyslog and journald" {
    needs rsyslogd logger
    { echo "module(load=\"imuxsock\" SysSock.Name=\"$PWD/socket\")"; recipe rsyslog; } >rsyslog.conf
    start "exec rsyslogd -n -f $PWD/rsyslog.conf -i $PWD/pid"
    wait_until 10 test -S socket
    { haproxy_line a b; haproxy_line c d | sed s/00:00:00/00:00:05/; } | logger -u socket -t haproxy
    wait_until 10 grep -qx 'cms_servers 2' cms.prom

    journalctl() { for _ in {1..60}; do haproxy_line a b; done; }
    cms-pipeline() { pipeline.sh "$@"; }
    contains "$(eval "$(recipe journald)")" '"formed","servers":["web/a","web/b"]'
}

@test "the recipe for several sites" {
    read -r one two < <(python3 -c 'import socket
print(*(s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in "ab"]))')
    start "$(recipe Several 2 | sed "s/9101/127.0.0.1 $one/; s/9102/127.0.0.1 $two/")"
    for site in a:"$one" b:"$two"; do
        both 0 59 | grep ",${site%:*}," >access.log
        wait_until 10 grep -qi ":$(printf %04x "${site#*:}") 00000000:0000 0A" /proc/net/tcp
        start "$(recipe Several | sed "s/tail.*log/echo '$(paste -sd' ' access.log)' | xargs -n1/; s/east/${site%:*}/; s/centre 9101/127.0.0.1 ${site#*:}/")"
    done
    wait_until 20 grep -qx 'cms_pairs 1' cms.prom
}
