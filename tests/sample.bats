#!/usr/bin/env bats
# cms-sample.
# shellcheck disable=SC2154,SC2016
load common

@test "it prints K lines in input order, and a seed repeats the run from a file or a pipe" {
    seq 300000 >in
    cms-sample --seed 7 in >one
    equals "$(sort -un one | wc -l)" 100
    sort -cn one
    (($(tail -1 one) > 250000))
    dd if=in bs=777 status=none | cms-sample --seed 7 | cmp - one
    [[ $(cms-sample --seed 8 in) != $(<one) && $(cms-sample in) != $(cms-sample in) ]]
    equals "$(printf 'a\r\n\n#b' | cms-sample)" $'a\r\n\n#b'
}

@test "a CSV header is kept, and a quoted row stays whole" {
    { echo id,note; seq 1000 | sed 's/$/,"a\nb"/'; } >table.csv
    cms-sample -n 5 table.csv table.csv | python3 -c 'import csv, sys
head, *rows = csv.reader(sys.stdin)
assert head == ["id", "note"] and len(rows) == 5 and all(row[1] == "a\nb" for row in rows)'
    printf 'fruit,colour\nfig,green\nplum,red\n' >words.csv
    equals "$(cms-sample -n 1 words.csv | wc -l)" 1
    equals "$(cms-sample -n 1 --header yes words.csv | sed 2s/.*/row/ | xargs)" 'fruit,colour row'
}

posts() {
    for tags; do
        printf '{"at":%d,"e":{"tags":[%s]}}\n' $((at++)) "$(sed -E 's/[^,]+/{"text":"&"}/g' <<<"$tags")"
    done
}

@test "tags with the three highest counts are reported, ties included, by count and code point" {
    posts b,é,a '' a,Z,b,x a,Z,é,y a,b >in
    run --keep-empty-lines cms-sample --tags 'e.tags[].text' in
    equals "$output" $'The number of tweets with tags from the beginning: 4\na : 4\nb : 3\nZ : 2\né : 2\n\n'
    equals "$(cms-sample --tags 'e.tags[].text' --top 1 --format csv in | xargs)" 'posts,tag,count 4,a,4'
    equals "$(cms-sample --tags 'e.tags[].text' -n 1 --format json in | json '{x["count"] for x in r}')" '{1}'
}

@test "reports come after each tagged post, or by the posts' times" {
    posts a '' a b b >in
    report='cms-sample --tags e.tags[].text --top 1 --format tsv'
    equals "$($report --every-record in | columns 1-3)" '1,a,1 2,a,2 3,a,2 4,a,2 4,b,2'
    equals "$($report --every 2 --time at in | columns 1-3)" '1,a,1 3,a,2 4,a,2 4,b,2'
    equals "$($report --every 1 --rate 2 in | columns 1-3)" '1,a,1 3,a,2 4,a,2 4,b,2'
    fails_with 1 'give --time or --rate' "$report --every 2 in"
}

@test "on a live stream reports keep coming" {
    mkfifo feed
    start 'exec cms-sample --hashtags --every 0.1 <feed >reports'
    exec 7>feed
    echo '#a' >&7
    wait_until 10 bash -c '(($(grep -c "^a : 1" reports) > 2))'
}

@test "--each takes records out of pages" {
    printf '{"data":[%s], "meta":{}}\n{"meta":{}}\n{"data":[\n' "$(posts a,b '' a | paste -sd,)" >in
    run_line "cms-sample --each 'data[]' --tags 'e.tags[].text' --format tsv in"
    equals "$(columns 1-3 <<<"$output")" '2,a,2 2,b,1'
    contains "$stderr" 'line 3: not a JSON object'
    equals "$(cms-sample --each 'data[]' in 2>/dev/null | json '[len(x["e"]["tags"]) for x in r]')" '[2, 0, 1]'
}

@test "--hashtags takes the #words of a line or a field, in any script" {
    printf '%s\n' '#Été, (#été) a#b http://x/#c &#39; #' 'none' '#हिन्दी #ÉTÉ!' >in
    equals "$(cms-sample --hashtags --format tsv in | columns 1-3)" '2,ÉTÉ,1 2,Été,1 2,été,1 2,हिन्दी,1'
    equals "$(cms-sample --hashtags -i --top 1 --format tsv in | columns 1-3)" 2,été,3
    equals "$(echo '{"id":"#x","text":"#y"}' | cms-sample --hashtags --key text --format tsv | columns 2)" y
}

@test "a signal ends a live input, and the sample so far is printed" {
    mkfifo feed
    start 'exec cms-sample -n 200000 <feed >out'
    exec 7>feed
    { seq 3; yes x | head -c 3000000 || true; } >&7
    kill $!
    wait $! || equals $? 143
    equals "$(wc -l <out)" 200000
}

@test "usual headers are kept, with what stands above them, and files must agree on them" {
    for header in 'name,city' 'person,address' $'# exported\nid,n' $'#fields\tts\tid.orig_h\n#types\ttime\taddr'; do
        separator=${header//[^$'\t']/}
        { echo "$header"; yes "Ann${separator:0:1}$([[ $separator ]] || echo ,)a@b" | head -99 || true; } >in
        equals "$(cms-sample -n 1 in in | sed '$d')" "$header"
    done
    printf 'id,n\n1,2\n' >other
    fails_with 1 'another header' 'cms-sample in other'
}
