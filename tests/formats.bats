#!/usr/bin/env bats
# The text reader: log formats, fields, times, and files as people save them.
# shellcheck disable=SC2154,SC2016
load common

@test "Apache and nginx logs, also behind syslog" {
    line='10.0.0.1 - bob [10/Oct/2000:13:55:36 -0700] "GET /a[1] \"x\" HTTP/1.0" 200 2326'
    reads_as 971211336,site.log,10.0.0.1 <<<"$line"
    reads_as 971211336,site.log,10.0.0.1 --format combined <<<"$line \"-\" \"Agent (X; Y)\""
    reads_as 971211336,site.log,10.0.0.1 <<<"Oct  9 20:55:36 10.9.9.9 nginx: $line"
    reads_as 971211336,example.com,10.0.0.1 <<<"example.com:443 $line"
    reads_as 971211336,200,10.0.0.1 --server status <<<"$line"
}

@test "where nginx's server_name is _, the host names the server" {
    reads_as 1,a.org,10.0.0.1 <<<'{"msec":1,"server_name":"_","host":"a.org","remote_addr":"10.0.0.1"}'
    reads_as 1,b.org,10.0.0.1 <<<'{"msec":1,"server_name":"b.org","host":"web1","remote_addr":"10.0.0.1"}'
    reads_as 1,a.org,10.0.0.1 <<<$'msec,server_name,http_host,remote_addr\n1,_,a.org,10.0.0.1'
    reads_as 1,_,10.0.0.1 <<<$'msec,server_name,remote_addr\n1,_,10.0.0.1'
}

@test "HAProxy, where a request may reach no server" {
    reads_as '1328155525.657,pool/GW2,10.0.0.1 1328155526,pool/GW1,2001:db8::1' <<'END'
Feb  2 04:05:24 127.0.0.1 haproxy[9]: 10.0.0.9:42617 [02/Feb/2012:04:05:24.385] in pool/<NOSRV> -1/-1 401
Feb  2 04:05:25 127.0.0.1 haproxy[9]: 10.0.0.1:42619 [02/Feb/2012:04:05:25.657] in pool/GW2 0/0 404
Feb 12 04:05:25 127.0.0.1 haproxy[9]: 2001:db8::1:4261 [02/Feb/2012:04:05:26.000] in pool/GW1 0/0 404
END
    run_line 'cms-parse site.log >/dev/null'
    contains "$stderr" '2 requests that reached no server'
}

@test "AWS load balancers" {
    reads_as 1431560383.945958,10.0.0.1:80,192.168.131.39 <<'END'
2015-05-13T23:39:43.945958Z lb 192.168.131.39:2817 10.0.0.1:80 0.1 0.1 0.1 200 200 0 29 "GET / HTTP/1.1"
2015-05-13T23:39:44.000000Z lb 192.168.131.39:2817 - -1 -1 -1 503 0 0 0 "GET / HTTP/1.1"
END
    reads_as 1530570180.186641,10.0.0.1:80,192.168.131.39 <<'END'
h2 2018-07-02T22:23:00.186641Z app/lb/50dc 192.168.131.39:2817 10.0.0.1:80 0.0 0.0 0.0 200 200 3 3 "GET /"
END
}

@test "W3C logs, whose columns may change on the way" {
    reads_as '1534032257,10.1.1.1,10.0.0.1 1534032258,10.1.1.2,10.0.0.2' <<'END'
#Software: Microsoft Internet Information Services 8.5
#Fields: date time s-ip cs-method c-ip
2018-08-12 00:04:17 10.1.1.1 GET 10.0.0.1
#Fields: date time c-ip s-ip
2018-08-12 00:04:18 10.0.0.2 10.1.1.2
END
    printf '#Version: 1.0\n#Fields: date time x-edge-location c-ip cs(Host)\n%b\n' \
        '2019-12-04\t21:02:31\tLAX1\t192.0.2.1\td1.example.net' |
        reads_as 1575493351,d1.example.net,192.0.2.1
}

@test "Zeek, Caddy and Traefik" {
    printf '#separator \\x09\n#fields\tts\tid.orig_h\tid.resp_h\tx\n1500000000.5\t10.0.0.1\t10.0.0.2\t"\n#close\n' |
        reads_as 1500000000.5,10.0.0.2,10.0.0.1
    reads_as 1521911720.865716,10.0.0.2,10.0.0.1 <<'END'
{"ts":"2018-03-24T17:15:20.865716Z","id.orig_h":"10.0.0.1","id.resp_h":"10.0.0.2"}
END
    reads_as '1646861401.524102,a.org,10.0.0.1 1646861402,b.org,::1' <<'END'
{"ts":1646861401.5241024,"request":{"remote_ip":"10.0.0.1","headers":{"host":["x"]},"host":"a.org"}}
{"ts":"2022/03/09 21:30:02.000","request":{"remote_addr":"[::1]:5000","host":"b\u002eorg"}}
END
    reads_as 1577836800,a.org,10.0.0.1 <<'END'
{"ClientHost":"10.0.0.1","RequestHost":"a.org","StartUTC":"2020-01-01T00:00:00.000000001Z"}
END
}

@test "Argus and nfdump" {
    reads_as 1387318159.5,10.0.0.2,10.0.0.1 <<'END'
StartTime,Dur,Proto,SrcAddr,Sport,Dir,DstAddr
2013/12/17 22:09:19.5,1.0,tcp,10.0.0.1,1577,   ->,10.0.0.2
END
    printf 'ts,te,sa,da\n2013-12-17 22:09:19,x,10.0.0.1,10.0.0.2\nSummary\nflows,bytes\n1,2\n' >flows
    equals "$(rows --strict flows)" 1387318159,10.0.0.2,10.0.0.1
}

@test "fields go by number, by name or by path" {
    reads_as 5,b,0.0.0.7 --server 4 --client 1 --time 3 <<<'7 a 5 b c'
    printf 'who,when,x,where\n7,5,a,b\n' | reads_as 5,b,0.0.0.7 --server WHERE --client who --time when
    reads_as 5,b,ann --time a.b.t --server 's[1]' --client a.u --text-clients \
        <<<'{"s":["a","b"],"a":{"u":"ann","b.t":5}}'
    echo '{"ip":"10.0.0.1","entities":{"tags":[{"tag":"x"},{},{"tag":"y"}]}}' >in
    equals "$(rows --server 'entities.tags[].tag' in)" 'x,10.0.0.1 y,10.0.0.1'
}

@test "where a guess is in doubt, the message says what was seen and what settles it" {
    printf 'time,shop,till,ip\n1,a,b,10.0.0.1\n' >in
    fails_with 1 'which field is the server among time, shop, till, ip: name it with --server' 'cms-parse in'
    fails_with 1 "no field 'store' among time, shop" 'cms-parse --server store in'
    printf 'server,client\na,ann\n' >in
    fails_with 1 "client 'ann' is not an IP address (see --client and --text-clients)" 'cms-parse in'
    printf 'time,server,client\n1/2/24 10:00,a,1\n' >in
    fails_with 1 --time-format 'cms-parse in'
}

@test "all spellings of a time agree, in any locale and zone" {
    printf '%s,a,1\n' 1387318159.5 1387318159500 1387318159500000 1387318159500000000 1.3873181595e9 \
        2013-12-17T22:09:19.5Z '2013-12-17 22:09:19.5' 2013-12-18T03:39:19.500+05:30 \
        '2013-12-17 14:09:19.5 -0800' '2013/12/17 22:09:19.5' '17/Dec/2013:22:09:19.5 +0000' >in
    equals "$(TZ=Asia/Tokyo LC_ALL=de_DE.UTF-8 rows --strict in | tr ' ' '\n' | uniq -c | xargs)" \
        '11 1387318159.5,a,0.0.0.1'
    printf 'date,time,server,client\n2013-12-17,22:09:19.5,a,1\n' | reads_as 1387318159.5,a,0.0.0.1
    reads_as 1387318159.5,a,0.0.0.1 --time-format '%d.%m.%Y %T.%f %z' <<<'17.12.2013 23:09:19.5 +0100,a,1'
    printf '1,a,1\n2013-02-30T00:00:00Z,a,1\n' >in
    fails_with 1 'is not a time' 'cms-parse --strict in >/dev/null'
}

@test "files as people save them give the clean file's rows" {
    printf 'time,server,client\n1.5,a,10.0.0.1\n2,b,10.0.0.2\n2.5,a,10.0.0.3\n' >clean
    expected='1.5,a,10.0.0.1 2,b,10.0.0.2 2.5,a,10.0.0.3'
    for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/,/;/g' 's/,/\t/g' 's/,/ /g' 's/,/ , /g' 's/[^,]*/"&"/g' \
        '1s/.*/\U&/' 1d '1i Requests of May, by server\n' 's/$/\n/' '2a ,,' '2a # a comment' 's/$/,,/' \
        's/,/;/g; s/^\([0-9]\)\./\1,/' 's/\(.*\),\(.*\),\(.*\)/\3,\1,\2/' '1s/$/,note/; 2,$s/$/,"x\ny"/'; do
        sed "$edit" clean >saved
        equals "$edit $(rows --strict saved)" "$edit $expected"
    done
    head -c -1 clean >saved
    equals "$(rows --strict saved)" "$expected"
}

@test "a stray quote costs one line, not the rest of the file" {
    printf 'a,1\n"b,2\nc,3\nd,4\n' >in
    equals "$(rows in 2>messages)" 'a,0.0.0.1 c,0.0.0.3 d,0.0.0.4'
    contains "$(cat messages)" 'line 2: a quote is never closed'
}

@test "what is not UTF-8 text is named, with the command that converts it" {
    printf 'café,1\nb,2\n' >in
    fails_with 1 'iconv -f UTF-16 -t UTF-8' 'iconv -f UTF-8 -t UTF-16 in | cms-parse'
    fails_with 1 'iconv -f UTF-16BE' 'iconv -f UTF-8 -t UTF-16BE in | cms-parse'
    fails_with 1 'gzip -dc' 'gzip <in | cms-parse'
    fails_with 1 "tr '" 'tr "\n" "\r" <in | cms-parse'
    fails_with 1 'iconv -f CP1252' 'iconv -f UTF-8 -t LATIN1 in >latin; cms-parse latin >/dev/null'
}

@test "logs with no server take their files' names, merged by time" {
    mkdir x y
    for entry in a.log:3 b.log:1 x/c.log:2 y/c.log:4; do
        echo "10.0.0.1 - - [01/Jan/1970:00:00:0${entry#*:} +0000] \"GET /\" 200 1" >"${entry%:*}"
    done
    gzip b.log
    equals "$(rows a.log b.log.gz x/c.log y/c.log)" \
        '1,b.log,10.0.0.1 2,x/c.log,10.0.0.1 3,a.log,10.0.0.1 4,y/c.log,10.0.0.1'
}

@test "a header is never taken for a row, nor passed over for a guess" {
    printf 'client,server\nann,a\n' | reads_as a,ann --text-clients
    fails_with 1 'which field is the server' 'printf "time,client,status\n1,1.1.1.1,200\n" | cms-parse'
    fails_with 1 'which field is the client' 'printf "time,server,bytes\n1,a,1200\n" | cms-parse'
    fails_with 1 --time-format 'printf "time,server,client\n13 Jan 2020 00:00:01,a,1.1.1.1\n" | cms-parse'
    fails_with 1 "no field 'hots'" 'echo "{\"ip\":1,\"host\":2}" | cms-parse --server hots'
    fails_with 1 "jq -c '.[]'" 'printf "[\n{\"ip\":1,\"host\":2}\n]\n" | cms-parse'
}

@test "a row is not swallowed by a cut line, by its neighbour or by a summary" {
    printf 'server,client,agent\na,1,"cut\nb,2,"x"\nc,3,"y"\n' >in
    equals "$(rows in)" 'b,0.0.0.2 c,0.0.0.3'
    printf '{"ip":1,"host":"a"}\n{"ip":2,"host":"a"}{"ip":3,"host":"b"}\n' >in
    fails_with 1 'line 2: not a JSON object (more follows' 'cms-parse --strict in >/dev/null'
    printf 'ts,sa,da\n2020-01-01 00:00:01,1.1.1.1,2.2.2.2\nSummary\nflows,bytes\n1,2\n' |
        reads_as 1577836801,2.2.2.2,1.1.1.1
}

@test "a log may open with other lines, and its prefix may change" {
    request='10.0.0.1:1 [02/Feb/2012:04:05:26.000] in pool/a 0/0 200'
    { printf 'Feb  2 04:05:24 lb haproxy[1]: Proxy p%s started.\n' {1..70}
      printf '%s haproxy[1]: %s\n' 'Feb  2 04:05:26 lb' "$request" '2012-02-02T04:05:26Z lb' "$request"; } >in
    equals "$(rows in 2>/dev/null)" '1328155526,pool/a,10.0.0.1 1328155526,pool/a,10.0.0.1'
    reads_as 0,web,10.0.0.1 <<<'web | 10.0.0.1 - - [01/Jan/1970:00:00:00 +0000] "GET /" 200 1'
    printf '#Fields: date time s-ip query c-ip\n1970-01-01 00:00:00 a "q=1 10.0.0.1\n' | reads_as 0,a,10.0.0.1
}

@test "dates that are laid out alike are each read for themselves" {
    for zone in +00:00 +00:00 +01:00; do
        printf "1970-01-01T01:00:%s$zone,a,1\n" 01.50 02.25 03.2x 61.00 04.5 05
    done >in
    equals "$(cms-parse --text in 2>/dev/null | grep -v '^#' | cut -d, -f1 | uniq -c | xargs)" \
        '1 1.5 1 2.25 1 4.5 1 5 2 3601.5 2 3602.25 2 3604.5 2 3605'
}

@test "a table that only resembles a log is not taken for one" {
    for line in '2024-01-01T00:00:00Z\tweb1\t1.2.3.4\t200' '1286536308.779 180 192.168.0.224 TCP_MISS/200 411' \
        '2023-10-04T17:05:15.514108Z 203.0.113.1 36280 443 TLSv1.2'; do
        fails_with 1 'cms-parse: ' "echo -e '$line' | cms-parse"
    done
    printf 'StartTime,Proto,SrcAddr,DstAddr\n2011/08/10 09:46:53,%s\n' man,0,25 tcp,1.1.1.1,2.2.2.2 >in
    equals "$(rows in 2>/dev/null)" 1312969613,2.2.2.2,1.1.1.1
}

@test "Zeek without its comments, as from tail or zeek-cut" {
    row='1500000000.5\tC1\t10.0.0.1\t39611\t10.0.0.2\t443'
    echo -e "$row" | reads_as 1500000000.5,10.0.0.2,10.0.0.1
    echo -e "ts\tuid\tid.orig_h\tid.orig_p\tid.resp_h\tid.resp_p\n$row" | reads_as 1500000000.5,10.0.0.2,10.0.0.1
}

@test "prefixes, proxies and user names do not move the server or the client" {
    rest='[01/Jan/1970:00:00:00 +0000] "GET /" 200 1'
    for prefix in '2023-10-10T20:55:36.1Z stdout F' 'Oct 10 20:55:36 web1 apache' '<190>1 2023-10-10T20:55:36Z web1 nginx 12 - -'; do
        reads_as 0,site.log,10.0.0.1 <<<"$prefix 10.0.0.1 - - $rest"
        reads_as 0,a.org,10.0.0.1 <<<"$prefix A.org 10.0.0.1 - - $rest"
    done
    printf "a.org %s $rest\n" '10.0.0.1, 10.9.9.8, 10.9.9.9 - -' '10.0.0.1 - -' '10.0.0.1 - John Smith' \
        '10.0.0.1 - 12 a b' '10.0.0.1, 10.9.9.9 - -' >in
    equals "$(rows --strict in | tr ' ' '\n' | uniq -c | xargs)" '5 0,a.org,10.0.0.1'
    reads_as 1577836800,a.org,10.0.0.1 <<<'{"ClientHost":"10.0.0.1, 10.9.9.9","RequestHost":"a.org","StartUTC":"2020-01-01T00:00:00Z"}'
}

@test "HAProxy from a syslog host that is an address is not taken for Apache" {
    start='Jan  1 00:00:00 10.9.9.9 haproxy[7]: 10.0.0.1:5333 [01/Jan/1970:00:00:00.000]'
    printf "$start %s\n" 'in~ pool/a 0/0/7/1/1 200 113' 'in/1: SSL handshake failure' >in
    equals "$(rows in 2>/dev/null)" 0,pool/a,10.0.0.1
}

@test "forwarded addresses are never servers, and hosts that start late are" {
    rest='- - [01/Jan/1970:00:00:00 +0000] "GET /" 200 1'
    printf "a.org %s $rest\n" 10.0.0.1 '10.0.0.1, 10.9.9.8' '"10.0.0.1, 10.9.9.8" 10.9.9.9' >in
    equals "$(rows in 2>messages)" '0,a.org,10.0.0.1 0,a.org,10.0.0.1'
    contains "$(cat messages)" 'skipped 1 bad line'
    for host in '' 'A.org:443 ' ''; do
        seq 40000 | sed "s|.*|${host}10.0.0.1 $rest|"
    done >in
    equals "$(rows --strict in | tr ' ' '\n' | uniq -c | xargs)" '40000 0,in,10.0.0.1 40000 0,a.org,10.0.0.1 40000 0,in,10.0.0.1'
}

@test "network load balancers, Zeek with underscores, and W3C hosts in any case" {
    reads_as 0,a.org,10.0.0.1 <<<'tls 2.0 1970-01-01T00:00:00 net/a/1 g3d 10.0.0.1:5134 10.0.0.2:443 5 2 98 246 - arn - AES tlsv12 - A.org - - -'
    reads_as 1,10.0.0.2,10.0.0.1 <<<'{"ts":1,"id_orig_h":"10.0.0.1","id_resp_h":"10.0.0.2","service":"dns"}'
    reads_as 0,a.org,10.0.0.1 <<<$'#Fields: date time cs-host c-ip\n1970-01-01 00:00:00 A.org:443 10.0.0.1'
    fails_with 1 'lost its #Fields line' 'echo 2018-12-31 12:02:53 10.0.0.2 GET / - 443 - 10.0.0.1 x - 401 | cms-parse'
}

@test "W3C values may hold brackets, quotes, and between tabs spaces or nothing" {
    for values in '/[ a 10.0.0.1 x]' '"p 7 q" a 10.0.0.1 x' '/\ta\t10.0.0.1\tx y' '\ta\t10.0.0.1\t'; do
        [[ $values == *'\t'* ]] && gap='\t' || gap=' '
        echo -e "#Fields: date time uri s-ip c-ip agent\n1970-01-01${gap}00:00:00$gap$values" | reads_as 0,a,10.0.0.1
    done
}

@test "Caddy's hosts have one spelling, and only its access log counts" {
    for entry in access.log0,a.org access,A.org:443 error,a.org access,a.org access,a.org error,a.org access,a.org; do
        echo "{\"ts\":1,\"logger\":\"http.log.${entry%,*}\",\"request\":{\"remote_ip\":\"10.0.0.1\",\"host\":\"${entry#*,}\"}}"
    done >in
    echo '{"ts":1,"logger":"tls","msg":"cleaning"}' >>in
    equals "$(rows --strict in | tr ' ' '\n' | uniq -c | xargs)" '5 1,a.org,10.0.0.1'
}

@test "a bad line of JSON costs only itself, wherever it stands among good ones" {
    good='{"host":"a","ip":"10.0.0.1","n":[{}]}'
    for bad in '{"host":"b","ip":1' '{"host":"b","ip":1,"x":"cut' '{"host":"b","ip":1}}' '{"host":"b","ip":1} 7' \
        '{"host":tXYZ,"ip":1}' '[1]' '{"host":"b","ip":1}{"host":"b","ip":1}' '{"host":"b" "ip":1}'; do
        printf '%s\n' "$good"{,,} "$bad" "$good" '' " $good" '{"ho\u0073t":"\u0061","ip":"10.0.0.1"}' "$good"{,} >in
        equals "$bad $(rows in 2>messages | tr ' ' '\n' | uniq -c | xargs)" "$bad 8 a,10.0.0.1"
        contains "$(cat messages)" 'line 4: '
    done
}

@test "every reader follows columns that move, and a user's name cannot pass for a client" {
    printf 'a.org %s [01/Jan/1970:00:00:00 +0000] "GET /" 200 1\n' '10.0.0.1 - John Smith' '10.0.0.1 - -'{,,} \
        '10.0.0.1, 10.9.9.9 - -' '10.0.0.1 - b.org 6.6.6.6 - y' '10.0.0.1 - -'{,} >in
    for options in '' '--text-clients' '--server=1 --client=2'; do
        # shellcheck disable=SC2086
        equals "$(rows --strict $options in | tr ' ' '\n' | uniq -c | xargs)" '8 0,a.org,10.0.0.1'
    done
    equals "$(rows --strict --text-clients --time - in | tr ' ' '\n' | uniq -c | xargs)" '8 a.org,10.0.0.1'
    equals "$(cms-distinct --strict --key status in) $(cms-distinct --strict --key client in)" '1 1'
}

@test "the end of an IPv6 address is not taken for a port, nor a port for a part of one" {
    printf '%s 10.0.0.1 - - [01/Jan/1970:00:00:00 +0000] "GET /" 200 1\n' '[2001:db8::1]' '[2001:db8::2]:80' >in
    equals "$(rows in)" '0,2001:db8::1,10.0.0.1 0,2001:db8::2,10.0.0.1'
    reads_as 0,pool/a,2001:db8::1 --client client <<<'2001:db8::1:8080 [01/Jan/1970:00:00:00.000] in pool/a 0/0 200'
}

@test "an odd line among thousands that are alike is read for itself, by every kernel" {
    for kind in json access; do
        python3 "$ROOT/tests/odd_lines.py" $kind log expected
        for kernel in $(kernels); do
            CMS_KERNEL=$kernel cms-parse --text log 2>&1 | grep -v '^#' | cmp - expected
        done
    done
}

@test "what is learnt from one line does not mislead about the next" {
    rest='[01/Jan/2020:00:00:00 +0000] "GET /" 200 1'
    servers() { cms-parse --text "$@" log 2>said | grep -v '^#' | cut -d, -f2 | sort | uniq -c | xargs; }
    { echo "1.1.1.1 - - $rest"; repeat 999 "1.1.1.1 - - $rest \"r\" \"x\""; } >log
    equals "$(servers --server referer)" '1 log 999 r'
    for odd in "1.1.1.1 - john doe $rest" "1.1.1.1, 2.2.2.2 - - $rest"; do
        { echo "$odd"; repeat 999 "a.com 1.1.1.1 - - $rest"; echo "$odd"; } >log
        equals "$(servers --where status=200)" '999 a.com 2 log'
    done
    { repeat 200 '1.1.1.1 [01/Jan/2020:00:00:00 +0000] a.com "GET /"'; echo '1.1.1.1 [01/Jan/2020:00:00:00 +0000] a.c'; } >log
    equals "$(servers --log-format '$remote_addr [$time_local] $host "$request"')" '200 a.com'
    for odd in '{"client":"1.1.1.1","server":"a,"path":"/"}' '{"client":"1.1.1.1","server":"b"path":"/"}'; do
        { repeat 200 '{"client":"1.1.1.1","server":"a","path":"/"}'; echo "$odd"; } | sed 's/^{/{"time":1,/' >log
        equals "$(servers)" '200 a'
        contains "$(<said)" 'line 201: not a JSON object'
    done
}
