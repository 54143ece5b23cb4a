#!/usr/bin/env bats
# The stages together, by hand and through pipeline.sh.
# shellcheck disable=SC2154,SC2016
load common

@test "the main job runs over real nc" {
    serve 2.5 2000 26
    run_line "nc localhost $PORT </dev/null | cms-parse | cms-sketch --window 60 | cms-pairs --tau 3000 | cms-report --every 2"
    equals "$status $stderr" '0 '
    equals "$(sed -n 2p <<<"$output" | cut -f2-4)" $'0\t2\t0'
    equals "$(tail -1 <<<"$output" | cut -f1)" 5000
}

@test "pipeline.sh reads a server, a file or stdin alike" {
    generate 50 2000 >trace
    pipeline.sh trace >expected
    equals "$(tail -1 expected | cut -f1-3)" $'100000\t45\t50'
    pipeline.sh - <trace | cmp - expected
    serve --timed --unpaced 50 2000 26
    pipeline.sh 127.0.0.1 "$PORT" | cmp - expected
}

@test "two pipelines side by side do not meet" {
    generate 50 2000 --seed 1 >one
    generate 50 2000 --seed 2 >two
    start 'pipeline.sh --list 2 one >first'
    pipeline.sh --list 2 two >second
    wait $!
    pipeline.sh --list 2 one | cmp - first
    pipeline.sh --list 2 two | cmp - second
}

@test "a named server that refuses is an error, with no fallback" {
    serve --unpaced 1 1 1
    nc 127.0.0.1 "$PORT" </dev/null >/dev/null
    wait $!
    fails_with 1 "cannot read from 127.0.0.1:$PORT" "pipeline.sh 127.0.0.1 $PORT"
    equals "$output" ''
}

@test "with no source and nothing on port 9000, it says so and runs cms-gen through nc" {
    mkdir bin
    printf '#!/bin/sh\n[ "$3" = 9000 ] && echo Connection refused >&2 && exit 1\nexec %s "$@"\n' \
        "$(command -v nc)" >bin/nc
    chmod +x bin/nc
    run_line 'PATH=$PWD/bin:$PATH pipeline.sh --slide 0.2 --every 0.2 | head -3'
    contains "$stderr" 'nothing is listening on localhost:9000'
    equals "$status $(columns 3 <<<"$output")" '0 0.2 0.4'
}

@test "pipeline.sh fails if any stage does" {
    echo 1,a,1 >trace
    fails_with 2 'cms-sketch: --window takes' 'pipeline.sh --window x trace'
    fails_with 2 'cms-report: --every' 'pipeline.sh --every 0.5 trace'
    fails_with 2 'unknown option --colour' 'pipeline.sh --colour trace'
    fails_with 1 'cannot read the file missing' 'pipeline.sh missing'
    fails_with 1 'cannot write' 'pipeline.sh trace >/dev/full'
}

@test "when any stage is killed the others end, those after it with a failure, and no segment stays" {
    stages=(cms-parse "cms-sketch --slide 0.1 --shm $SEGMENT" 'cms-pairs --tau 1' 'cms-report --every 0.1')
    for victim in 0 1 2 3; do
        rm -f pipe* && mkfifo pipe{0..3}
        pids=()
        for i in 0 1 2 3; do
            start "exec ${stages[i]} <pipe$i >pipe$((i + 1)) 2>message$i"
            pids+=($!)
        done
        exec 7>pipe0
        echo a,1 >&7
        wait_until 10 has_lines 2 pipe4
        kill -KILL "${pids[victim]}"
        for i in 0 1 2 3; do
            wait_until 2 has_ended "${pids[i]}"
            wait "${pids[i]}" && status=0 || status=$?
            ((i <= victim)) || equals "$status $(grep -c killed message$i)" '1 1'
        done
        exec 7>&-
        [[ ! -e /dev/shm/$SEGMENT ]]
    done
}

@test "Ctrl-C leaves no process, segment or file behind" {
    mkdir temporary
    TMPDIR=$PWD/temporary python3 - "$SEGMENT" <<'END' 3>&-
import os, signal, subprocess, sys
run = subprocess.Popen(["pipeline.sh", "--demo=60", "--slide=0.1", "--every=0.1", "--shm", sys.argv[1]],
                       stdout=subprocess.PIPE, start_new_session=True,
                       preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
run.stdout.readline(), run.stdout.readline()
os.killpg(run.pid, signal.SIGINT)
assert run.wait(10) == 130
assert subprocess.run(["pgrep", "-g", str(run.pid), "-r", "DRST"]).returncode == 1
END
    [[ ! -e /dev/shm/$SEGMENT && ! $(ls temporary) ]]
}

@test "--plot draws the run" {
    generate 49 2000 >trace
    pipeline.sh --plot "it's.svg" trace | cmp - <(pipeline.sh trace)
    contains "$(cat "it's.svg")" at_most
    pipeline.sh --list 1 --plot run.png trace >/dev/null
    equals "$(head -c 4 run.png | tail -c 3)" PNG
}
