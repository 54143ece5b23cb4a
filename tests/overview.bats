#!/usr/bin/env bats
# What sums up a whole run: the overview, incidents, the graph and the page.
# shellcheck disable=SC2154,SC2016
load common

# Half a year at 9 hosts: chance visitors, one slow sweep, and a burst at two hosts in June.
honeypot() {
    awk 'BEGIN { srand(1); print "time,host,src"
        for (i = 0; i < 3000; i++) printf "%d,h%d,10.0.%d.%d\n", 1362096000 + i * 5000, rand() * 9, i / 250, i % 250
        for (i = 0; i < 9; i++) printf "%d,h%d,192.0.2.7\n", 1364774400 + i * 86400, i
        for (i = 0; i < 200; i++) printf "%d,h%d,192.0.2.66\n", 1370044800 + i / 10, i % 2 }'
}

@test "a dated log gets one screen, with the sweep, the burst and commands that work" {
    honeypot >'my hosts.csv'
    run_line "pipeline.sh --where 'host!=h9' 'my hosts.csv'"
    equals "$status $stderr" '0 '
    contains "$output" $'my hosts.csv: 3,209 requests from 3,002 clients to 9 servers\n2013-03-01 00:00:00 to 2013-08-21'
    squeezed=$(tr -s ' ' <<<"$output")
    contains "$squeezed" 'h0 ~ h1 10,001 2 0.00 192.0.2.66 100%'
    contains "$squeezed" '192.0.2.7 9 9 2013-04-01 00:00:00 to 2013-04-09 00:00:00'
    contains "$squeezed" '·█·'
    sed '1,/^Next/d' <<<"$output" | bash -e >answers
    contains "$(<answers)" 192.0.2.66
    contains "$(<page.html)" '</html>'
}

@test "the overview fits a screen whatever the names, and shows no control byte" {
    awk 'BEGIN { srand(1); print "time,server,client"; long = sprintf("%0300d", 0)
        for (i = 0; i < 20000; i++) { s = int(rand() * 300)
            printf "%d,%d\033é%s,%d-%d%s\n", 1362096000 + i, s, long, s / 10, rand() * 9, long } }' >log.csv
    pipeline.sh --text-clients log.csv >screen
    (($(wc -l <screen) <= 70 && $(LC_ALL=C.UTF-8 wc -L <screen) < 220))
    equals "$(iconv -f UTF-8 screen | grep -c $'\033')" 0
    contains "$(<screen)" '(the largest of 30)'
}

@test "streams, undated files, saved traces and questions get reports" {
    honeypot | sed -n 1,3p >dated.csv
    cms-parse --text dated.csv >saved
    printf '0,a,1\n0,b,1\n' >undated
    for line in '- <dated.csv' '<(cat dated.csv)' saved undated '--tau 3000 dated.csv' '--format tsv dated.csv'; do
        run_line "pipeline.sh $line"
        equals "$status ${output:0:7}" '0 updates'
    done
}

@test "--summary counts a group that flickers once, and joins groups that meet" {
    printf '%s\n' 0,{a,b},1 13,{a,b},1 20,{c,d,e},2 24,{b,c},3 100,{a,b},4 100,{x,y},5 >trace
    pipeline.sh --tau 1 --window 10 --summary --format json trace >incidents
    equals "$(json '[(x["start"], x["end"], x["peak"], "".join(x["servers"]), x["clients"][0]["client"]) for x in r]' <incidents)" \
        "[(2, 34, 4, 'abcde', '0.0.0.2'), (102, 102, 1, 'ab', '0.0.0.4'), (102, 102, 1, 'xy', '0.0.0.5')]"
    equals "$(pipeline.sh --tau 1 --window 10 --summary trace | sed -n '1p; $p')" \
        $'start\tend\tpeak\tpeak_time\tsize\tservers\tclients\n102\t102\t1\t102\t2\tx y\t0.0.0.5 1'
    equals "$(pipeline.sh --summary --format table trace)" '0 incidents in 13 requests, at tau 3000'
    fails_with 2 'needs groups' 'cms-exact --list 1 trace | cms-report --summary'
}

@test "dot draws the pairs of a whole replay, each at its strongest" {
    printf '%s\n' 0,{a,b},1 5,{a,b},1 500,{c,d},2 900,e,3 >trace
    pipeline.sh --tau 1 --format dot trace >graph
    equals "$(grep -o 'label=[0-9]\+' graph | xargs) $(grep -c cluster graph)" 'label=4 label=1 2'
    dot -Tsvg graph >/dev/null
}

@test "the page keeps a peak after half a year, in little room" {
    honeypot >log.csv
    pipeline.sh --format html log.csv >page.html
    (($(wc -c <page.html) < 60000))
    for text in 'the peak was at 2013-06-01 00:00:12' 'v-160.0' '>2013-07-14<' 192.0.2.7 'h0 ~ h1: 10,001'; do
        contains "$(<page.html)" "$text"
    done
    contains "$(pipeline.sh --format html - <log.csv)" 'h0 ~ h1: 10,000'
}

@test "in a browser the page fits a phone, loads nothing, and keeps names as text" {
    not_sanitized
    needs chromium
    printf '2020-01-01T00:00:00Z,%s,<i>bob</i>\n' '<script>x()</script>' '</svg><img/src=x>&amp;' >two.csv
    seq -f '2020-01-01T00:00:00Z,a-rather-long-name-%g.example.org,bob' 600 >many.csv
    for log in two many; do pipeline.sh --text-clients --tau 1 --format html $log.csv >$log.html; done
    cat >phone.html <<'END'
<iframe src=two.html width=360></iframe><iframe src=many.html width=360></iframe>
<script>onload = () => document.title = [0, 1].map(i => frames[i].document).map(page => [
    page.documentElement.scrollWidth <= page.documentElement.clientWidth,
    page.querySelectorAll('script, i, [src], [href]').length, page.querySelectorAll('svg.map').length,
    page.body.textContent.includes('</svg><img/src=x>&amp;')]).join(' ')</script>
END
    run_line 'chromium --headless --no-sandbox --disable-background-networking --host-resolver-rules="MAP * ~NOTFOUND" \
        --user-data-dir=profile --allow-file-access-from-files --dump-dom phone.html'
    contains "$output" '<title>true,0,1,true true,0,2,false</title>'
}

@test "an interrupt ends a live page, which is still written" {
    mkfifo results
    start 'exec cms-report --format html --output page.html results 2>messages'
    exec 7>results
    printf '%s\n' 'cms-results 1 clock=arrival window=60 slide=2 tau=1' 'slide time=2 updates=1234 late=1 lateness=1 pairs=0 at_most=0' >&7
    wait_until 10 grep -q late messages
    wait_until 10 grep -q poll "/proc/$!/wchan"
    kill $!
    wait $! || equals $? 143
    contains "$(<page.html)" 1,234
}

@test "--plot has dates on its axis" {
    honeypot >log.csv
    pipeline.sh --every 1d --plot run.svg log.csv >/dev/null
    contains "$(<run.svg)" 2013-0
}

@test "only the stage that failed speaks" {
    printf '0,a,1\n1,b,1\n' | tee trace >bad
    echo 2,c,x >>bad
    for line in '--strict bad' '--window x trace' '--tau x trace' '--every 0.5 trace' '--max-servers 1 trace' '--exact --strict bad'; do
        run_line "pipeline.sh $line"
        ((status))
        equals "$(wc -l <<<"$stderr") ${stderr:0:4}" '1 cms-'
    done
}
