#!/usr/bin/env bats
# cms-parse on plain rows: clients, clocks, bad lines and the two forms of record.
# shellcheck disable=SC2154,SC2016
load common

@test "every spelling of an IPv4 address is one client" {
    printf '%s\n' '4, 198.3.5.1' 4,3322086657 4,-972880639 4,::ffff:198.3.5.1 4,::FFFF:c603:501 \
        4,198.3.5.1:80 4,198.003.005.001 >in
    equals "$(rows in | tr ' ' '\n' | uniq -c | xargs)" '7 4,198.3.5.1'
}

@test "every spelling of an IPv6 address is one client" {
    printf 'web,%s\n' 2001:db8::1 2001:0DB8:0:0:0:0:0:1 '[2001:db8::1]:80' '[2001:db8::1]' \
        2001:db8::1%eth0 >in
    equals "$(rows in | tr ' ' '\n' | uniq -c | xargs)" '5 web,2001:db8::1'
}

@test "a row may have its time first, and a server is any name" {
    printf '12.5,4,198.3.5.1\n13,"café, the ""best""",0\n' >in
    equals "$(rows in)" '12.5,4,198.3.5.1 13,café%2C%20the%20%22best%22,0.0.0.0'
}

@test "--rate stamps row i with i/R, and bad lines take no turn" {
    printf 'a,1\nnonsense\na,2\na,3\na,4\n' >in
    equals "$(rows --rate 3 in)" '0,a,0.0.0.1 0.333333,a,0.0.0.2 0.666666,a,0.0.0.3 1,a,0.0.0.4'
    equals "$(rows --rate 0.1 in | cut -d' ' -f4)" 30,a,0.0.0.4
}

@test "an untimed file is one window and one report, and a line says so" {
    printf 'a,1\nb,1\nb,1\n' >in
    run_line 'cms-parse in | cms-sketch | cms-pairs --tau 2 | cms-report'
    equals "$(columns 1-4 <<<"$output")" 3,1,0,1
    contains "$stderr" 'one window and one report'
}

@test "bad lines are skipped, the first few shown, and all counted" {
    { echo a,1; printf '%s\n' a,1.2.3.256 a,4294967296 a ,1 a,1,2 a, a,1.2.3; yes b,2 | head -9; } >in || true
    run_line 'cms-parse --text in | grep -c ,'
    equals "$status $output" '0 10'
    contains "$stderr" "in: line 2: client '1.2.3.256' is not an IP address"
    contains "$stderr" 'line 6: it has more than the 2 fields'
    equals "$(grep -c ': line' <<<"$stderr")" 5
    contains "$stderr" 'skipped 7 bad lines'
}

@test "--strict stops at the first bad line" {
    printf 'a,1\na,x\na,y\n' >in
    fails_with 1 "line 2: client 'x'" 'cms-parse --strict in >/dev/null'
}

@test "input with no good row is an error" {
    fails_with 1 'no rows' 'cms-parse </dev/null'
    fails_with 1 'no rows' 'echo server,client | cms-parse'
    fails_with 1 'cannot tell the format' 'echo hello | cms-parse'
    fails_with 1 'missing: No such file' 'cms-parse missing'
}

@test "a line over 16 MiB is refused without being read to its end" {
    fails_with 1 'line 2 is longer than the limit of 16 MiB' \
        'cms-parse >/dev/null < <(echo a,1; tr "\0" x </dev/zero)'
}

@test "control bytes in a bad line do not reach stderr raw" {
    printf 'a,1\na,\033[2J\n' >in
    run_line 'cms-parse in >/dev/null'
    contains "$stderr" '\x1B[2J'
}

@test "text records read back as they were, and give the reports that binary ones do" {
    printf '1,"a,b",1\n1,=x,1\n2,"#c",::1\n2,50%%41,::1\n' >in
    cms-parse --text in >text
    has_lines 6 text
    cms-parse --text text | cmp - text
    equals "$(cms-sketch <text | cms-pairs --list all)" "$(cms-parse in | cms-sketch | cms-pairs --list all)"
}

@test "on a terminal it writes text" {
    echo 1,a,1 >in
    contains "$(script -qec 'cms-parse in' /dev/null </dev/null)" 1,a,0.0.0.1
}

@test "time goes on while a live input is silent, and a recording replays the same" {
    mkfifo feed
    stages='cms-sketch --window 0.4 --slide 0.1 | cms-pairs --tau 1 | cms-report --every 0.1'
    start "cms-parse --text <feed | tee recording | $stages >live"
    exec 7>feed
    cat <<<$'a,1\nb,1' >&7 # printf writes a line at a time, and a slide could end between them
    wait_until 10 grep -qP '^2\t1\t' live
    wait_until 10 grep -qP '^2\t0\t' live
    exec 7>&-
    wait $!
    run_line "cms-parse recording | $stages"
    equals "$(columns 1,2 <<<"$output" | tr ' ' '\n' | grep -c 2,1)" 4
    equals "$(tail -1 <<<"$output" | cut -f1-4)" "$(tail -1 live | cut -f1-4)"
}

@test "every kernel reads the same rows, wherever they fall across 64-byte edges" {
    python3 - >in <<'END'
import random
random.seed(1)
print("note,time,server,client")
for row in range(20000):
    client = random.choice([".".join(str(random.choice([0, 7, 42, 255, 256])) for _ in range(4)),
                            str(random.getrandbits(random.randint(1, 33))), "1.2.3", "1..2.3", "::1"])
    note = random.choice(["{}", '"{},"', 'x{}"']).format("x" * random.randrange(130))
    print(f"{note},{row / 7:.{row % 9}f},{'s' * random.randint(1, 30)},{client}")
END
    python3 - >expected <<'END'
import csv, ipaddress
for _, _, server, client in list(csv.reader(open("in")))[1:]:
    try:
        print(server, ipaddress.ip_address(client) if not client.isdigit()
              else ipaddress.IPv4Address(int(client)), sep=",")
    except ValueError:
        pass
END
    sed -E 's/^("[^"]*"|[^,]*),//' in >plain
    for kernel in $(kernels); do
        for file in in plain; do
            CMS_KERNEL=$kernel cms-parse --text $file 2>/dev/null | grep -v '^#' >"$kernel.$file"
            cmp "$kernel.$file" portable.in
        done
    done
    cut -d, -f2,3 portable.in | sort | cmp - <(sort expected)
    fails_with 2 'it takes portable, avx2 or avx512' 'CMS_KERNEL=sse cms-parse in'
}

@test "endless new server names pass through, when few are in the window at once" {
    seq 0 599999 | awk '{ print $1 / 1000 ",s" $1 "," int($1 / 2) }' >in
    run_line 'cat in | cms-parse --lateness 1 | cms-sketch --window 1 | cms-pairs --tau 1 | cms-report'
    equals "$(cut -f2,5 <<<"$output" | tail -n +2 | uniq -c | xargs)" '300 500 1000'
}
