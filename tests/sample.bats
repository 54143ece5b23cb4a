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
    equals "$(printf 'a\r\n\n#b' | cms-sample)" $'a\r\n#b'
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

@test "blank rows take no place in a sample, and leave it uniform" {
    awk 'BEGIN { print "id,n"; for (i = 0; i < 4000; i++) print i ",1" (i < 2000 ? "\n\n,\n \r" : "") }' >in
    cms-sample -n 1000 --seed 1 in | tail -n +2 >out
    equals "$(grep -c ',1$' out) $(wc -l <out)" '1000 1000'
    early=$(awk -F, '$1 < 2000' out | wc -l)
    ((early > 450 && early < 550))
}

@test "a first row is no header unless all the rows say so" {
    for rows in 'ann,oslo bob,lima2 cy,pune di,bern' 'type,red bug,red task,blue bug,red' '1a,x b,2 c,3 d,4'; do
        equals "$(xargs -n1 <<<"$rows" | cms-sample -n 2 | wc -l)" 2
    done
    equals "$(printf 'fruit,weight\nfig,1\nplum,2\n' | cms-sample -n 1 | sed 1q)" fruit,weight
}

@test "--by samples each group, in the order of the input" {
    seq 3000 | awk 'BEGIN { print "n,kind,side" } { print $1 "," ($1 % 1000 ? "usual" : "rare") "," $1 % 2 }' >in
    cms-sample -n 5 --by kind in >out
    equals "$(sed 1q out) $(tail -n +2 out | cut -d, -f2 | sort | uniq -c | xargs)" 'n,kind,side 3 rare 5 usual'
    sort -cn out
    equals "$(cms-sample -n 2 --by kind --by side in | tail -n +2 | cut -d, -f2,3 | sort | uniq -c | xargs)" '2 rare,0 2 usual,0 2 usual,1'
}

@test "--hashtags on JSON needs its fields named, and takes each" {
    echo '{"text":"\u0023a","link":"x #b"}' >in
    fails_with 1 'say with --key which field has the text, among text, link' 'cms-sample --hashtags in'
    equals "$(cms-sample --hashtags --key text --key link --format tsv in | columns 2)" 'a b'
}

@test "reports go by the times of tweets, and not by one that is wild" {
    printf '{"created_at":"Mon Feb 09 17:%s +0000 %s","text":"#%s"}\n' 36:20 2015 a 36:30 2035 w 36:40 2015 a 37:10 2015 b 39:00 2015 b >in
    equals "$(cms-sample --hashtags --key text --every 1m --time created_at --top 1 --format tsv in | columns 1-3)" '3,a,2 4,a,2 5,a,2 5,b,2'
}
