#!/usr/bin/env bats
# The programs built for aarch64, under qemu, against the native ones. Run with: make test-aarch64
load ../common

# same_output LINE
same_output() {
    mkdir -p emulated
    for program in "$CMS_CROSS"/bin/*; do
        printf '#!/bin/sh\nexec qemu-aarch64 -E "LD_LIBRARY_PATH=%s" "%s" "$@"\n' "$CMS_CROSS" "$program" >"emulated/${program##*/}"
    done
    chmod +x emulated/*
    bash -o pipefail -c "$1" >native
    PATH=$PWD/emulated:$PATH bash -o pipefail -c "$1" | cmp - native
    [[ -s native ]]
}

@test "reports on even and skewed traffic, and through an export" {
    finish='cms-pairs --tau 1000 --list 5 | cms-report --format json'
    same_output 'cms-gen --stdout --unpaced --timed --dotted --zipf 0.9 3 1000 26'
    generate 40 2000 --dotted >even
    generate 3 100000 --zipf 1.1 --servers 12 >skewed
    for trace in even skewed; do
        same_output "cms-parse $trace | cms-sketch --slide 2 | $finish"
        same_output "cms-sketch --export $trace | cms-merge"
    done
    same_output 'cms-exact --cosine 0.3 --list 3 even | cms-report'
}

@test "JSON, IPv6 and names that are not ASCII" {
    generate 5 2000 | awk -F, '{ printf "{\"ts\":%s,\"host\":\"é%s\",\"ip\":\"2001:db8::%x\"}\n", $1, $2, $3 % 999 }' >log
    same_output 'cms-parse log | cms-sketch | cms-pairs --list 3 | cms-report'
}

@test "filters, distinct counts and samples" {
    seq 200000 >keys
    same_output 'rm -f filter; cms-bloom add --capacity 5000 filter keys && cat filter'
    same_output 'cms-distinct keys && cms-sample --seed 1 keys'
}
