#!/usr/bin/env bats
# Logs by their producers, formats that users give, and files as they lie on disk.
# shellcheck disable=SC2154,SC2016
load common

WHEN='[01/Jan/1970:00:00:07 +0000]'
COMBINED="10.0.0.1 - - $WHEN \"GET / HTTP/1.1\" 200 3 \"-\" \"curl (x, y)\""

# One line of each kind, and its row.
producers() {
    cat <<END
7,ns-a-80,10.0.0.1 $COMBINED 80 0.002 [ns-a-80] [] 10.1.1.1:80, 10.1.1.2:80 3 0.002 200 abc
7,a@file,10.0.0.1 $COMBINED 12 "a@file" "http://10.1.1.1:80" 5ms
7,web/s1,10.0.0.1 $COMBINED 54636 728 "fe~" "web" "s1" 0 0 0 0 0 ---- 1 1 0 0 0 0 0 "" ""
7,web/s1,10.0.0.1 10.0.0.1:4000 [01/Jan/1970:00:00:07.000] fe web/s1 0/0/0/0/0 200 9
7,a.org,10.0.0.1 A.org:443 $COMBINED
7.5,a.org,10.0.0.1 [1970-01-01T00:00:07.500Z] "GET / HTTP/2" 200 - 0 3 2 - "10.0.0.1,10.9.9.9" "a b" "id" "A.org:8443" "10.1.1.1:80"
7,a.org,10.0.0.1 $WHEN - 200 200 - GET https a.org "/" [Client 10.0.0.1] [Length 5] [Gzip -] [Sent-to 10.1.1.1] "a b" "-"
7.5,a.org,10.0.0.1 [1970-01-01T00:00:07.500Z] "GET / HTTP/2" 200 - via_upstream - "-" 0 3 2 1 "-" "a b" "id" "a.org:80" "10.1.1.1:80" inbound|80|| 127.0.0.6:5 10.1.1.1:80 10.0.0.1:4000 - default
7,a.org,::1 $WHEN 404 - GET http a.org "/" [Client ::1] [Length 5] [Gzip -] "a b" "-"
1600000000.25,a.org,10.0.0.1 1600000000.250     8 10.0.0.1 TCP_TUNNEL/200 366 CONNECT a.org:443 - HIER_DIRECT/10.1.1.1 -
1600000000,10.1.1.1,10.0.0.1 2 1234 eni-1 10.0.0.1 10.1.1.1 40001 443 6 1 76 1600000000 1600000060 ACCEPT OK
1600000000,a.org,10.0.0.1 {"ClientIP":"10.0.0.1","ClientRequestHost":"a.org","EdgeStartTimestamp":1600000000000000000}
7,10.1.1.1,10.0.0.1 {"timestamp":"1970-01-01T01:00:07.000000+0100","event_type":"tls","src_ip":"10.0.0.1","dest_ip":"10.1.1.1"}
7,::2,::1 {"first":"1970-01-01T00:00:07.000","src6_addr":"::1","dst6_addr":"::2"}
7,a.org,10.0.0.1 {"time":7,"hostname":"web1","http_host":"A.org:80","remote_addr":"10.0.0.1"}
7,10.1.1.1,10.0.0.1 date=1970-01-01 time=00:00:07 msg="x srcip=6.6.6.6" empty= srcip=10.0.0.1 dstip="10.1.1.1"
END
}

@test "each producer's log is read with no options, behind any prefix, and with CRLF" {
    while read -r row line; do
        for prefix in '' '<190>Mar  5 10:00:01 edge app[3]: ' '2024-03-05T10:00:01.5+00:00 edge app: ' \
            '<190>1 2024-03-05T10:00:01Z edge app 3 - [a b="c"] ' '2024-03-05T10:00:01.123456789Z stdout F ' 'web-1  | '; do
            reads_as "$row" <<<"$prefix$line"
        done
        reads_as "$row" <<<"$line"$'\r'
    done < <(producers)
}

@test "a proxy's log is not taken for one server's because of an odd line" {
    { producers | sed -n '1{s/^[^ ]* //;p;p;p}'; echo "$COMBINED"; } >in
    equals "$(rows in 2>/dev/null | tr ' ' '\n' | uniq -c | xargs)" '3 7,ns-a-80,10.0.0.1'
}

@test "a line with no server is its container's under docker compose" {
    printf "%s | $COMBINED\n" 'web-1 ' api-1 'web-1 ' api-1 >in
    equals "$(rows in | tr ' ' '\n' | cut -d, -f2 | xargs)" 'web-1 api-1 web-1 api-1'
    reads_as 7,pod/a/nginx,10.0.0.1 <<<"[pod/a/nginx] $COMBINED"
    reads_as 7,10.1.1.1,10.0.0.1 --where dpt=22 <<<'1970-01-01T00:00:07+00:00 h kernel: IN=eth0 OUT= SRC=10.0.0.1 DST=10.1.1.1 DPT=22'
    reads_as 1,a,10.0.0.1 <<<$'time | server | client\n1 | a | 10.0.0.1'
}

@test "replies in flow logs are left out and counted, and other events are passed over" {
    flows=('10.0.0.1 10.1.1.1 40000 443' '10.1.1.1 10.0.0.1 443 40000' '10.1.1.1 10.0.0.1 3306 2000')
    { echo 'srcaddr dstaddr srcport dstport start log-status'; printf '%s 1600000000 OK\n' "${flows[@]}"
      echo '- - - - 1600000000 NODATA'; } >vpc
    { echo '#Fields: date time action src-ip dst-ip src-port dst-port'; printf '2020-09-13 12:26:40 DROP %s\n' "${flows[@]}"; } >windows
    { echo firstSeen,srcAddr,dstAddr,srcPort,dstPort; printf '1600000000,%s\n' "${flows[@]// /,}"; } >nfdump
    { repeat 70 '{"timestamp":1,"event_type":"stats"}'
      # shellcheck disable=SC2048,SC2086
      printf '{"timestamp":1600000000,"event_type":"alert","src_ip":"%s","dest_ip":"%s","src_port":%s,"dest_port":%s}\n' ${flows[*]}; } >eve
    for log in vpc windows nfdump eve; do
        equals "$(rows --strict $log 2>messages)" 1600000000,10.1.1.1,10.0.0.1
        contains "$(cat messages)" 'left out 2 replies'
    done
    equals "$(rows --client srcAddr nfdump | wc -w)" 3
}

@test "--log-format takes nginx's and Apache's own lines" {
    line="10.0.0.1 A.org:80 John Smith $WHEN \"GET /\\\"x HTTP/1.1\" 200"
    for format in '$remote_addr $http_host $remote_user [$time_local] "$request" $status' \
        "log_format main '\$remote_addr \${host} \$remote_user ' '[\$time_local] \"\$request\"';" \
        '%h %{Host}i %u %t \"%r\" %>s' 'LogFormat "%a %V %u %t \"%r\" %>s" mine'; do
        reads_as 7,a.org,10.0.0.1 --log-format "$format" <<<"$line"
        reads_as 7,a.org,10.0.0.1 --log-format "$format" <<<"Mar  5 10:00:01 edge app: $line"
    done
    reads_as 7.25,a.org,::1 --log-format '%{%F %T}t.%{msec_frac}t %{%z}t|%v|%h' <<<'1970-01-01 01:00:07.250 +0100|a.org|::1'
    reads_as 7.5,10.1.1.1:80,::1 --log-format '$msec\t$remote_addr:$remote_port\t$upstream_addr' --server upstream_addr <<<$'7.5\t::1:99\t10.1.1.1:80'
    for variable in request http_user_agent sent_http_content_type; do
        reads_as a.org,::1 --log-format "\$remote_addr \$$variable \$host" <<<'::1 GET / HTTP/1.1 a.org'
    done
    fails_with 1 'line 2' "printf '::1|x|a\n::1|x|y|a\n' | cms-parse --strict --log-format '\$remote_addr|\$http_user_agent|\$host' >/dev/null"
    for format in $'log_format x \'$host \' # it\'s\n \'$msec - $remote_addr ...\';' $'CustomLog a.log "%v \\\n%{sec}t.%{msec_frac}t %{c}a %a"'; do
        reads_as 7.25,a.org,::1 --log-format "$format" <<<'a.org 7.250 - ::1 more'
    done
    fails_with 2 "%Z is not one of Apache's" "cms-parse --log-format '%h %Z' once"
    fails_with 1 'are not of the --log-format given' "cms-parse --log-format '%h %t' once"
}

@test "--pattern names its fields, and has a limit on its work" {
    printf 'Jan 1 web%s sshd[1]: %s\n' 1 'Failed for root from 10.0.0.1 port 1' 1 'Started' 2 'Failed for bob from ::1 port 2' >in
    pattern='(?<server>\S+) sshd.* for (?<user>\S+) from (?<client>\S+)'
    equals "$(rows --pattern "$pattern" in 2>messages)" 'web1,10.0.0.1 web2,::1'
    contains "$(cat messages)" 'line 2: it does not fit'
    equals "$(cms-distinct --pattern "$pattern" --key user --where server=web2 in 2>/dev/null)" 1
    fails_with 2 'missing closing parenthesis' "cms-parse --pattern '(?<client>' in"
    { echo 'ab! 1'; repeat 60 a | tr -d '\n'; echo '?! 1'; } >slow
    fails_with 1 'line 2: the pattern takes more than its limit' "timeout 10 cms-parse --strict --pattern '^(?<server>(\\w+)+)! (?<client>1)' slow >/dev/null"
}

@test "where two readings fit, or none, it refuses and says what settles it" {
    echo "10.9.9.9 $COMBINED" >addresses
    fails_with 1 '(1) 10.9.9.9 (2) 10.0.0.1 (3) -' 'cms-parse addresses'
    equals "$(rows --format vhost_combined addresses)" 7,10.9.9.9,10.0.0.1
    fails_with 1 --log-format "echo '10.0.0.1 a.org - $WHEN \"GET /\" 200 1' | cms-parse"
    printf 'time,server,client\n45356.5000115741,a,1\n' >days
    fails_with 1 '--time-format spreadsheet' 'cms-parse days'
    equals "$(rows --time-format spreadsheet days) $(rows --time-format seconds days)" '1709640001,a,0.0.0.1 45356.500011,a,0.0.0.1'
    printf 'opened,closed,server,client\n1970-01-01 00:00:01,1970-01-01 00:00:02,a,1\n' >dates
    fails_with 1 'name it with --time' 'cms-parse dates'
    cut -d, -f2- dates | reads_as 2,a,0.0.0.1
    run_line "echo '$COMBINED' | cms-parse >/dev/null"
    equals "$status $(grep -c 'one server.*--server' <<<"$stderr")" '0 1'
}

@test "a header may span lines, a date may lack its year, and JSON may hold Latin-1 elsewhere" {
    printf 'server,client,"size\n(bytes)"\na,1,5\n' >in
    equals "$(rows --strict in)" a,0.0.0.1
    printf 'time,server,client\n%s,a,1\n' "$(LC_ALL=C date -u -d @$((EPOCHSECONDS - 200 * 86400)) '+%b %e %T')" >in
    (($(rows in | cut -d, -f1) / 60 - (EPOCHSECONDS - 200 * 86400) / 60 > -2))
    (($(rows in | cut -d, -f1) < EPOCHSECONDS))
    printf '{"agent":"caf\xe9","host":"\xc3\xa9.org","ip":1}\n' | reads_as é.org,0.0.0.1
    fails_with 1 'not UTF-8' "printf '{\"host\":\"caf\\xe9\",\"ip\":1}\\n' >in; cms-parse in >/dev/null"
}

@test "a log's rotations are one server, however they are compressed" {
    for name in a.log a.log.1 a.log-20270101 a.log.2027-01-02 a-20270103.log 10.0.0.1 10.0.0.2.1; do echo "$COMBINED" >$name; done
    gzip <a.log >a.log.2.gz
    bzip2 -1 <a.log >a.log.3.bz2
    pzstd -q -c a.log >a.log.4.zst
    xz <a.log >a.log-20270104.xz
    equals "$(rows a* 10.* | tr ' ' '\n' | cut -d, -f2 | sort | uniq -c | xargs)" '1 10.0.0.1 1 10.0.0.2 9 a.log'
}

@test "a compressed file that is damaged or cut short is refused" {
    generate 20 1000 >trace
    for program in gzip bzip2 xz zstd; do
        $program -c trace | head -c -30 >short
        fails_with 1 'cannot decompress' 'cms-parse short >/dev/null'
    done
    { gzip -c trace | head -c -8; printf 12345678; } >checksum
    fails_with 1 'it is damaged' 'cms-parse checksum >/dev/null'
}

@test "what is not text is called what it is" {
    printf 'PAR1\x15\x04\x15\x10\0\0\1' >table
    fails_with 1 'is a Parquet file' 'cms-parse table'
    echo a,1 >rows
    fails_with 1 'is a tar archive' 'tar c rows | cms-parse'
    fails_with 1 'is binary data' "cms-parse '$CMS_BUILD/bin/cms-gen'"
    echo "$COMBINED" >$'caf\xe9.log'
    fails_with 1 'rename the file' 'cms-parse caf*.log >/dev/null'
}

@test "characters that reorder text are escaped in every output" {
    printf 'a\xe2\x80\xaeb,1\nc\xd8\x9c\xe2\x80\xa6,1\n' >in
    equals "$(rows in)" 'a%E2%80%AEb,0.0.0.1 c%D8%9C…,0.0.0.1'
    for format in table tsv json prom dot; do
        pipeline.sh --tau 1 --list 1 --format $format in >>reports
    done
    equals "$(LC_ALL=C grep -cP '\xe2\x80\xae|\xd8\x9c' reports)" 0
    contains "$(cat reports)" '"a\u202eb"'
}

@test "gzip files that were joined, or padded with zeros, are read whole" {
    generate 20 1000 >trace
    { head -7000 trace | gzip; gzip </dev/null; tail -n +7001 trace | gzip -1; } >joined
    { cat joined; head -c 512 /dev/zero; } >padded
    for file in joined padded; do
        cms-parse --text $file | cmp - <(cms-parse --text trace)
    done
    { cat joined; echo more; } >followed
    fails_with 1 'not gzip follows its end' 'cms-parse followed >/dev/null'
}

@test "a gzip header with a checksum may lie across two reads" {
    python3 - <<'END'
import gzip, zlib
header = b"\x1f\x8b\x08\x02" + bytes(6)
second = header + (zlib.crc32(header) & 0xFFFF).to_bytes(2, "little") + gzip.compress(b"1,b,1\n")[10:]
for cut in range(1, 12):
    first = gzip.compress(b"0,a,1\n").ljust(2 ** 17 - cut, b"\0")
    open(f"{cut}.gz", "wb").write(first + second)
END
    for file in *.gz; do equals "$(rows "$file")" '0,a,0.0.0.1 1,b,0.0.0.1'; done
}

@test "a folder is the same however it is spelled" {
    mkdir one two
    for name in one/a.log one/a.log.1 one/a.log.2 two/a.log; do echo "$COMBINED $name" >$name; done
    equals "$(rows one/a.log ./one/a.log.1 "$PWD//one/a.log.2" two/a.log | tr ' ' '\n' | cut -d, -f2 | uniq -c | xargs)" \
        '3 one/a.log 1 two/a.log'
    equals "$(rows one/a.log ./one/a.log.1 | tr ' ' '\n' | cut -d, -f2 | uniq -c | xargs)" '2 a.log'
}
