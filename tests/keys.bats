#!/usr/bin/env bats
# What the tools that read keys have in common.
# shellcheck disable=SC2154
load common

# counts OPTION...: how many different keys each tool finds in the file `in`.
counts() {
    echo "$(cms-distinct "$@" in) $(cms-bloom new "$@" - in | wc -l) $(cms-topk -n all "$@" in | tail -n +2 | wc -l)"
}

@test "several fields make one key, and one group" {
    printf 'x,y,z\nab,c,1\na,bc,1\nab,c,2\na\x1f,b,1\na,\x1fb,1\n,c,1\n' >in
    equals "$(counts --key x --key y)" '5 5 5'
    equals "$(counts --key 3 --key y)" '5 5 5'
    equals "$(cms-distinct --key z --by x --by y in | sed 2q | xargs)" 'group group2 distinct ab c 2'
    equals "$(cms-topk -n 1 --key x --key y in | xargs)" 'key key2 count error ab c 2 0'
    printf '{"a":{"b":"%s"},"c":"%s"}\n' ab c a bc ab c >in
    equals "$(counts --key a.b --key c)" '2 2 2'
}

@test "a field that no record has is an error that lists those there are" {
    printf '{"query":"#a","n":1}\n' >in.json
    printf 'query,n\n#a,1\nb,2\n' >in.csv
    printf 'query=a n=1\n' >in.log
    for file in in.*; do
        for line in 'cms-distinct --key qurey' 'cms-distinct --key n --by qurey' 'cms-distinct --key n --key qurey' \
            'cms-bloom add --key qurey filter' 'cms-bloom new --key qurey -' 'cms-topk --key qurey' 'cms-topk --key n --weight qurey' \
            'cms-topk --key n --by qurey' 'cms-sample --by qurey' 'cms-sample --tags qurey' 'cms-sample --hashtags --key qurey'; do
            fails_with 1 "there is no field 'qurey' among query, n" "$line $file"
        done
    done
    [[ ! -e filter ]]
    { repeat 30000 '{"a":1}'; echo '{"rare":1}'; } >in
    equals "$(counts --key rare 2>/dev/null)" '1 1 1'
    echo '{"tags":[]}' >in
    equals "$(counts --key 'tags[].name')" '0 0 0'
}

@test "a record that lacks the key is counted, or with --strict stops the run" {
    printf '{"id":"#a"}\n{"other":2}\n' >in
    for line in 'cms-bloom new -' cms-distinct 'cms-distinct --window 5 --rate 1' cms-topk 'cms-sample --hashtags'; do
        fails_with 0 "left out 1 record with no value at 'id'" "$line in --key id"
        fails_with 1 "line 2: it has no value at 'id'" "$line in --key id --strict"
    done
}

@test "space inside quotes is part of a key" {
    printf 'k,n\n" a",1\na,1\n "a" ,1\n"a ",1\n' >in
    equals "$(counts --key k)" '3 3 3'
    equals "$(cms-sample -n 1 --by k in | wc -l)" 4
}

@test "JSON that is not a value a line is refused" {
    printf '[\n  {\n    "a": 1\n  }\n]\n' >pretty
    echo '[{"a":1},{"a":2}]' >flat
    for line in cms-sample cms-distinct cms-topk 'cms-bloom new -'; do
        for file in pretty flat; do fails_with 1 "jq -c '.[]'" "$line $file"; done
    done
}

@test "--header and --input-format mean the same in every tool" {
    printf 'x1,y1\na,b\nc,b\n' >in
    equals "$(counts --key 2), $(counts --key 2 --header yes), $(counts --header yes --input-format csv), $(counts --header yes)" '2 2 2, 1 1 1, 2 2 2, 2 2 2'
    equals "$(counts --key y1 --header yes)" '1 1 1'
    printf 'server,client\na,b\n' >in
    equals "$(counts --key 2), $(counts --key 2 --header no)" '1 1 1, 2 2 2'
    equals "$(rows --input-format csv --header no --text-clients in 2>/dev/null)" 'server,client a,b'
    equals "$(cms-bloom new --key 2 --print-header - in | xargs)" 'server,client a,b'
}

@test "counts may be written 1e3, 1k or 0.001M" {
    for count in 1e3 1k 1K 0.001M; do equals "$(seq 2000 | cms-sample -n $count | wc -l)" 1000; done
    for count in 1.5 1m 1e30 -1; do fails_with 2 'a whole number' "cms-sample -n $count"; done
}

@test "in a log that has no server, the side tools take its file for one" {
    for i in 1 2; do
        echo "$i.$i.$i.$i - - [01/Jan/2020:00:00:00 +0000] \"GET /?a=1 b=2 c=3\" 200 $i" >$i.log
    done
    equals "$(cms-topk --key server --weight bytes 1.log 2.log | columns 1,2)" '2.log,2 1.log,1'
    equals "$(cms-topk --key client --where server!=1.log 1.log 2.log | columns 1)" 2.2.2.2
    equals "$(tail -n +1 1.log 2.log | cms-distinct --key client --by server | columns 1,2)" '1.log,1 2.log,1'
    fails_with 1 "no field 'url' among server, client" 'cms-topk --key url 1.log'
    cp 1.log 1.copy
    sed -i 's/^/a.com /' 1.log 1.copy
    equals "$(cms-topk --key server 1.log 1.copy | columns 1,2)" a.com,1
}

@test "--save and --output do not overwrite a log, and --merge does not ignore a filter" {
    printf '0,a,1\n0,b,1\n' | tee a.log >b.log
    for tool in cms-topk cms-distinct; do
        fails_with 2 'which this program did not save' "$tool --save a.log b.log"
        : >saved
        $tool --save saved a.log
        $tool --save saved a.log
        fails_with 2 'cannot choose rows' "$tool --merge --since 5 saved"
    done
    fails_with 2 'overwrite the input a.log' 'pipeline.sh --output ./a.log a.log'
    cmp a.log b.log
}
