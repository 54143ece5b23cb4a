#!/usr/bin/env bats
# cms-spark, with executors in processes of their own. Run with: make test-spark
# shellcheck disable=SC2154
load ../common

export JAVA_HOME=$CMS_SPARK/lib/jvm SPARK_LOCAL_IP=127.0.0.1 SPARK_SCALA_VERSION=2.13
PATH=$CMS_SPARK/bin:$PATH
# These JVMs end before their slower compiler would pay.
export SPARK_SUBMIT_OPTS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'

on_cluster() {
    SPARK_WORKER_DIR=$PWD/work cms-spark --master 'local-cluster[2,1,1024]' --conf spark.ui.enabled=false \
        --conf "spark.executor.extraJavaOptions=$SPARK_SUBMIT_OPTS" "$@" 3>&-
}

@test "logs with headers, disorder, gaps and bad lines give the pipeline's reports" {
    mkdir logs
    { echo client,time,server; generate 130 2000 | tac | awk -F, -v OFS=, '{ print $3, $1, $2 }'; } >logs/a.csv
    { generate 70 2000 | awk -F, -v OFS=, '{ $1 += 400; print }'; echo nonsense; } | gzip >logs/b.csv.gz
    pipeline.sh logs/* >whole
    on_cluster --partitions 7 --tau 3000 logs 2>messages | same_reports whole
    contains "$(cat messages)" 'skipped 1 bad line'
}

# The executors that were started by this test's own driver.
executors() {
    local child
    for child in $(pgrep -P "$1"); do
        grep -qa CoarseGrainedExecutorBackend "/proc/$child/cmdline" && pgrep -P "$child" >/dev/null && echo "$child"
        executors "$child"
    done
}

has_busy_executor() {
    victim=$(executors "$1" | head -1)
    [[ $victim ]]
}

@test "a trace at a rate gives the pipeline's reports, also when an executor is killed" {
    trace=$CMS_SAMPLES/generator.csv
    if [[ ! -f $trace ]]; then
        trace=trace
        cms-gen --stdout --unpaced 130 2000 26 >$trace
    fi
    pipeline.sh --rate 2000 "$trace" >whole
    on_cluster --partitions 7 --rate 2000 --tau 3000 "$trace" >reports &
    started+=($!)
    wait_until 120 has_busy_executor $!
    kill -KILL "$victim"
    wait $!
    same_reports whole <reports
}

@test "the samples give the pipeline's reports" {
    [[ -f $CMS_SAMPLES/zeek-ssl.log ]] || skip 'it needs SAMPLES=DIRECTORY'
    pipeline.sh --tau 3000 "$CMS_SAMPLES/zeek-ssl.log" >whole
    for parts in 2 7; do
        cms-spark --master 'local[2]' --partitions $parts --tau 3000 "$CMS_SAMPLES/zeek-ssl.log" | same_reports whole
    done
    pipeline.sh --rate 2000 "$CMS_SAMPLES/generator.csv" >whole
    cms-spark --master 'local[2]' --partitions 2 --rate 2000 --tau 3000 "$CMS_SAMPLES/generator.csv" | same_reports whole
}

@test "files in subfolders, with odd names or the same name, and text that is not ASCII" {
    mkdir -p logs/x logs/y logs/.hidden
    for file in logs/{x/a.log,y/a.log,'b,[1].log','c 10:00.log',.hidden/c.log}; do
        echo '10.0.0.1 - - [01/Jan/2020:00:00:00 +0000] "GET /" 200 1' >"$file"
    done
    printf '2020-01-01T00:00:00Z,%s,10.0.0.1\n' é è >logs/rows
    equals "$(LC_ALL=C cms-spark --master local --tau 1 --format json logs | json 'r[0]["groups"]')" \
        "[['b,[1].log', 'c 10:00.log', 'logs/x/a.log', 'logs/y/a.log', 'è', 'é']]"
}

@test "every split is read as its file starts, with filters and the other thresholds" {
    line() { printf '%s 10.0.%d.%d - - [01/Jan/2020:00:%02d:00 +0000] "GET /" %d 1\n' "$@"; }
    {
        for i in {0..2999}; do line h$((i % 7)).org $((i % 3)) $((i % 50)) $((i / 100)) $((200 + i % 2)); done
        repeat 4000 $'[notice] caf\xe9 is reopening its logs, which is not a request at all'
        for i in {0..2999}; do line 192.0.2.$((i % 5)) 1 $((i % 40)) $((30 + i / 100)) 200; done
    } >access.log
    for asked in '--window all --jaccard 0.1 --reach 9 --list all' '--every 20m --shared 5 --summary'; do
        read -ra options <<<"$asked --where status=200 --where client!=10.0.2.0/24 --since 2020-01-01T00:03:00Z"
        pipeline.sh "${options[@]}" access.log >whole
        has_lines 2 whole
        cms-spark --master 'local[2]' --partitions 8 "${options[@]}" access.log ./access.log | cmp - whole
    done
}

@test "a fault is named" {
    fails_with 1 '--window takes' 'cms-spark --tau 1 --window x logs'
    printf 'time,shop,till,ip\n1,a,b,10.0.0.1\n' >in
    fails_with 1 'name it with --server' 'cms-spark --master local --tau 1 in'
    printf '1,caf\xe9,10.0.0.1\n1,caf\xe8,10.0.0.1\n' >in
    fails_with 1 'is not UTF-8 text' 'cms-spark --master local --tau 1 in'
}
