# Shared by all the Bats files.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export CMS_BUILD=${CMS_BUILD:-$ROOT/build}
PATH=$CMS_BUILD/bin:$ROOT:$PATH:/usr/sbin
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    set -o pipefail
    started=()
    SEGMENT=cms-test-$$-$BATS_TEST_NUMBER
}

teardown() {
    kill -CONT "${started[@]}" 2>/dev/null || true
    kill "${started[@]}" 2>/dev/null || true
    rm -f "/dev/shm/$SEGMENT"
}

not_sanitized() {
    [[ ! $CMS_SANITIZED ]] || skip 'the sanitizers do not allow it'
}

needs() {
    type "$@" &>/dev/null || skip "it needs $*, which make lint-deps installs"
}

# Runs a command line in the background. A lone command is the process $!.
start() {
    bash -o pipefail -c "$1" 3>&- &
    started+=($!)
}

# Runs a command line, pipes and all, with stderr kept apart.
run_line() {
    run --separate-stderr timeout 60 bash -o pipefail -c "$1"
}

# wait_until SECONDS COMMAND...: retries the command until it succeeds.
wait_until() {
    local deadline=$((${EPOCHREALTIME/[.,]/} + $1 * 1000000))
    shift
    until "$@" 2>/dev/null; do
        ((${EPOCHREALTIME/[.,]/} < deadline)) || { echo "timed out waiting for: $*"; return 1; }
        sleep 0.01
    done
}

has_ended() {
    [[ ! -e /proc/$1 || $(cut -d' ' -f3 "/proc/$1/stat") == Z ]]
}

has_lines() {
    (($(wc -l <"$2") >= $1))
}

equals() {
    [[ $1 == "$2" ]] || { printf 'expected:\n%s\ngot:\n%s\n' "$2" "$1"; return 1; }
}

contains() {
    [[ $1 == *"$2"* ]] || { printf 'expected to find:\n%s\nin:\n%s\n' "$2" "$1"; return 1; }
}

# fails_with STATUS MESSAGE LINE
# shellcheck disable=SC2154 # run sets status and stderr
fails_with() {
    run_line "$3"
    contains "$stderr" "$2"
    # shellcheck disable=SC2053 # the status may be a pattern
    [[ $status == $1 ]] || equals "$status" "$1"
}

# The rows that cms-parse makes of its arguments, on one line.
rows() {
    cms-parse --text "$@" | grep -v '^#' | paste -sd' '
}

# reads_as EXPECTED [OPTION...] <<LINES: the lines, twice over so that the second time meets the
# kernel, give the expected rows with no bad line.
reads_as() {
    local expected=$1
    shift
    cat >once
    cat once once >site.log
    equals "$(rows --strict "$@" site.log | tr ' ' '\n' | uniq -c | xargs)" "2 ${expected// / 2 }"
}

# columns 1,3: those columns of the reports on stdin, as "a,b a,b".
columns() {
    tail -n +2 | cut -f "$1" | tr '\t' , | paste -sd' '
}

# The values of CMS_KERNEL that this processor can run.
kernels() {
    local kernel
    for kernel in portable avx2 avx512; do
        [[ $(CMS_KERNEL=$kernel cms-parse <<<0,a,1 2>&1 >/dev/null) == *lacks* ]] || echo $kernel
    done
}

# generate SECONDS RATE [OPTION...]: a trace with times.
generate() {
    cms-gen --stdout --unpaced --timed "$@" 26
}

# json EXPRESSION: prints a Python expression of r, the list of JSON reports on stdin.
json() {
    python3 -c "import json, sys; r = [json.loads(line) for line in sys.stdin]; print($1)"
}

# Serves a made-up stream, and sets PORT.
serve() {
    start "exec cms-gen --port 0 $* 2>server.log"
    wait_until 10 grep -q listening server.log
    PORT=$(sed 's/.*://' server.log)
    export PORT
}

# merged_in_parts COUNT TRACE: the trace, split at random, exported and merged.
merged_in_parts() {
    rm -f part-*
    awk -v parts="$1" 'BEGIN { srand(1) } /^#/ { next } { print >("part-" int(rand() * parts)) }' "$2"
    for part in part-*; do cms-sketch --export "$part" >"$part.cms"; done
    cms-merge --keep-copies part-*.cms
}

# same_reports EXPECTED: those on stdin have its updates, pairs, seconds, at_most and unsure.
same_reports() {
    has_lines 3 "$1" && equals "$(cut -f1-4,7)" "$(cut -f1-4,7 "$1")"
}

# repeat COUNT LINE
repeat() {
    awk -v count="$1" -v line="$2" 'BEGIN { while (count--) print line }'
}
