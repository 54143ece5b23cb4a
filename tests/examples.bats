#!/usr/bin/env bats
# The examples in the README, the manual and --help, run as they are written.
# shellcheck disable=SC2154,SC2016
load common

# Examples name hosts, ports and endless sources. These stand in with short ones on loopback.
make_stand_ins() {
    mkdir bin
    stand_in() {
        printf '#!/bin/bash\nreal=%q generator=%q\n%s\n' "$(command -v "$1")" "$CMS_BUILD/bin/cms-gen" "$2" >"bin/$1"
        chmod +x "bin/$1"
    }
    stand_in nc 'case $* in
        -h) exec "$real" -h ;;
        *-l*) exec cat site.cms ;;
        *centre*) exec cat >/dev/null ;;
        esac
        exec 3< <(exec "$generator" --port 0 "${SOURCE_SECONDS:-0.2}" 2000 26 2>&1)
        read -ru 3 listening
        [[ $1 == -v ]] && verbose=-v
        exec "$real" $verbose 127.0.0.1 "${listening##*:}"'
    stand_in tail '[[ $1 == -F ]] && exec cat "${@:2}" || exec "$real" "$@"'
    stand_in cms-gen '[[ $1 == --stdout ]] || exec >/dev/null; exec "$real" --stdout --unpaced "$@"'
    stand_in make 'exec "$real" -nC "'"$ROOT"'" "$@"'
    stand_in cms-pipeline 'exec "'"$ROOT"'/pipeline.sh" "$@"'
    ln -s bin/cms-pipeline pipeline.sh
    PATH=$PWD/bin:$PATH
}

make_inputs() {
    generate 4 500 --dotted >trace.csv
    cms-sketch --export trace.csv | tee east.cms west.cms >site.cms
    awk -F, '{ print $1, $3, "tcp", $2 }' trace.csv >flows.txt
    awk -F, '{ printf "h%s.org %s - - [01/Jan/2020:00:00:%02d +0000] \"GET /\" 200 1\n", $2, $3, $1 }' trace.csv |
        tee access.log a.log | sed s/org/net/ | tee c.log | sed s/net/com/ | gzip >b.log.gz
    awk -F, 'BEGIN { print "#fields\tts\tid.orig_h\tid.resp_h" } { print $1 "\t" $3 "\t" $2 }' trace.csv |
        tee ssl.log >zeek-ssl.log
    printf 'id,city\n1,Oslo\n2,Lima\n' | tee last-year.csv orders.csv urls.txt >this-year.csv
    echo 3,Pune >>this-year.csv
    echo '{"data":[{"entities":{"hashtags":[{"tag":"a"}]}}],"entities":{"hashtags":[{"tag":"a"}]}}' |
        tee pages.jsonl posts.jsonl >tweets.jsonl
    echo 'hello #world' >chat.log
}

# Runs each line of stdin on a terminal. A line that ends in | goes on in the next.
run_examples() {
    local example count=0
    while IFS= read -r example; do
        [[ $example == cms-spark* || $example == cms-query* || $example == *'&' ]] && continue
        example=${example/#.../cms-sketch trace.csv}
        echo "$example"
        if [[ $example == *--top* ]]; then echo q; fi >typed
        TERM=xterm SHELL=/bin/bash timeout 60 script -qec "set -o pipefail; $example" /dev/null <typed >shown ||
            { cat shown; return 1; }
        count=$((count + 1))
    done < <(sed -e :more -e '/|$/ { N; s/\n *//; b more }')
    ((count >= $1))
}

examples_in() {
    sed -n '/^\.Sh EXAMPLES/,/^\.Sh SEE/ { s/^\.Dl //p; /^\.Bd/,/^\.Ed/ { /^[^.]/ { s/^\\&//; p } } }' "$@"
}

@test "the examples in the README" {
    make_inputs
    make_stand_ins
    sed -nE 's/^    (\$ )?((nc|make|cms-|\.\/pipeline).*)/\2/p' "$ROOT/README.md" | run_examples 5
}

@test "the examples in the manual" {
    make_inputs
    make_stand_ins
    examples_in "$ROOT"/man/*.1 | run_examples 25
}

@test "the examples in --help" {
    make_inputs
    make_stand_ins
    for program in "$CMS_BUILD"/bin/* pipeline.sh; do
        $program --help | sed -n '/^Example:/ { n; s/^ *//; s/.* & //; p }'
    done | run_examples 10
}

@test "the examples that look into a running pipeline" {
    make_stand_ins
    examples_in "$ROOT/man/cms-query.1" | sed "s/edge/$SEGMENT/" >examples
    SOURCE_SECONDS=60 start "exec $(sed -n '1s/&$//p' examples)"
    wait_until 10 has_lines 2 reports.tsv
    tail -n +2 examples | bash -e >answers
    has_lines 7 answers
}
