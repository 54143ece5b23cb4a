#!/usr/bin/env bash
# Runs cms-parse | cms-sketch | cms-pairs | cms-report on a server's stream or on files.
# Stages are joined by FIFOs, not by |, so that each has a status and a process number of its own.
set -u

name=${0##*/}
parse_options=() sketch_options=() pairs_options=() exact_options=() report_options=() overview_options=()
reading_words=()
given=() operands=() source_pids=() stage_pids=() stage_names=()
declare -A takes values
every='' exact='' top='' plot='' output='' demo='' reconnect='' is_service='' has_threshold='' has_list='' has_reach='' has_question='' work=''

usage() {
    cat <<END
Usage: $name [OPTION...] [HOST PORT | FILE... | -]
Reports which servers share their clients. Logs with dates get an overview,
unless an option asks something else. With no source it reads localhost:9000,
and runs cms-gen if nothing is there.

The similarity of two servers is the sum, over their clients, of the requests
to one times the requests to the other; tau is the least that counts as a pair.

  --tau T               count pairs with at least this similarity (3000)
  --cosine C            count pairs with at least this cosine
  --shared N            count pairs with at least this many clients in common
  --jaccard J           count pairs with at least this part of their clients in common
  --reach N             name the clients that reached at least this many servers
  --list N|all          name the strongest pairs, their groups and their clients
  --window DURATION|all how far back a report looks (60, or a longer --every)
  --summary             give incidents in place of reports
  --every DURATION      time between reports (2)
  --rate R              replay a file that has no times at R rows a second
  --format FORMAT       of the reports (table, tsv, csv, json, prom, dot, html), or of a log
  --input-format FORMAT of the input
  --exact               count exactly, with cms-exact
  --plot FILE           also draw the run, as .png or .svg
  --reconnect           keep the window when the server goes away, and try again
  --demo SECONDS        read that much of a made-up stream from cms-gen
  --help, --version

Passed on to their stages:
$(for stage in parse sketch pairs report; do
    cms-$stage --passed-options | cut -d' ' -f1 | xargs -n7 | sed "s/^/$(printf '  %-13s' cms-$stage)/"
done)

Example:
  $name --window 5m --list 10 access.log

The manual is cms-pipeline(1).
END
}

say() { printf '%s: %s\n' "$name" "$*" >&2; }
fail() { say "$@"; exit 1; }
misuse() { say "$@"; exit 2; }

# Each stage says which options it takes. They are asked in turn, and only as far as is needed.
takes_option() {
    local option value
    if [[ ! ${takes[$1]-} ]]; then
        takes[$1]=1
        while read -r option _ value; do
            takes[$1$option]=1 values[$option]=$value
        done < <("cms-$1" --passed-options)
    fi
    [[ ${takes[$1$2]-} ]]
}

# Sets $stage to the one that the option is for.
find_stage() {
    for stage in pairs sketch report parse; do
        takes_option "$stage" "$1" && return
    done
    misuse "unknown option $1; --help lists the options"
}

has_value() {
    case $1 in
    --plot | --demo) ;;
    *) find_stage "$1"; [[ ${values[$1]} ]] ;;
    esac
}

pass_on() {
    local option=${1%%=*} value=${1#*=} stage
    case $option in
    --plot) plot=$value has_question=1; return ;;
    --demo) demo=$value; return ;;
    --tau | --cosine | --shared | --jaccard) has_threshold=1 ;;
    --list) has_list=1 ;;
    --reach) has_reach=1 ;;
    --every) every=$1 sketch_options+=("$1") exact_options+=("$1") ;;
    --top) top=1 ;;
    --output) is_service=$option output=$value ;;
    --state | --changes) is_service=$option ;;
    esac
    find_stage "$option"
    [[ $option == --format ]] && ! cms-report "$1" --version &>/dev/null && stage=parse
    case $stage$option in
    parse*) reading_words+=("$1") ;;
    sketch--hold | sketch--max-servers | sketch--memory) overview_options+=("$1") reading_words+=("$1") ;;
    *) has_question=1 ;;
    esac
    if [[ $exact && ($stage == sketch || $stage == pairs) ]]; then
        takes_option exact "$option" || misuse "--exact uses no sketches, so it takes no $option"
        stage=exact
    fi
    local -n options=${stage}_options
    options+=("$1")
}

read_arguments() {
    while (($#)); do
        case $1 in
        --help) usage; exit ;;
        --version) cms-parse --version | sed "s/^cms-parse/$name/"; exit ;;
        --) shift; operands+=("$@"); break ;;
        --exact) exact=1 ;;
        --reconnect) reconnect=1 ;;
        --*=*) given+=("$1") ;;
        -?*)
            has_value "$1" || { given+=("$1"); shift; continue; }
            (($# > 1)) || misuse "$1 needs a value"
            given+=("$1=$2")
            shift ;;
        *) operands+=("$1") ;;
        esac
        shift
    done
}

names_server() {
    [[ ${#operands[@]} == 2 && ${operands[1]} =~ ^[0-9]+$ && ! -e ${operands[1]} ]]
}

settle_options() {
    local option asked=()
    for option in "${given[@]}"; do pass_on "$option"; done
    local reporting=" ${report_options[*]} "
    local needs_groups='' && [[ $reporting =~ \ --(changes|summary|format=html)\  ]] && needs_groups=1
    [[ $has_threshold || ($has_list$has_reach && ! $needs_groups) ]] || asked+=(--tau=3000)
    [[ $exact ]] && overview_options+=(--hold=all)
    
    if [[ ! $has_list ]]; then
        [[ $reporting == *' --summary '* ]] && asked+=(--list=1)
        [[ $top ]] && asked+=(--list=50)
        [[ $reporting == *' --format=dot '* ]] && asked+=(--list=all)
    fi
    pairs_options+=("${every:---every=0}" "${asked[@]}") exact_options+=("${asked[@]}")
    [[ $demo && ${#operands[@]} -gt 0 ]] && misuse '--demo takes no other source'
    [[ $reconnect ]] && ! names_server && [[ $demo || ${#operands[@]} -gt 0 ]] && misuse '--reconnect is for a server'
    [[ ! $plot ]] && return
    [[ $plot == *.png || $plot == *.svg ]] || misuse '--plot takes a file name ending in .png or .svg'
    command -v gnuplot >/dev/null || fail '--plot needs gnuplot'
    [[ -w $(dirname -- "$plot") ]] || fail "cannot write $plot"
}

# In a checkout the programs are in build/bin; once installed they are beside this script.
find_programs() {
    local home=${BASH_SOURCE[0]} program
    [[ -L $home ]] && home=$(readlink -f -- "$home")
    [[ $home == */* ]] && home=${home%/*} || home=.
    local bin=$home
    if [[ -d $home/tools/cms-parse ]]; then
        bin=${CMS_BUILD:-$home/build}/bin
        for program in "$home"/tools/cms-*; do
            [[ -x $bin/${program##*/} ]] && continue
            say 'building the programs'
            make -s -j"$(nproc)" -C "$home" BUILD="${CMS_BUILD:-build}" >&2 </dev/null ||
                fail "the build failed; 'make deps' installs what it needs"
        done
    fi
    PATH=$bin:$PATH
}

# A server may take a half-close for a goodbye, so no flavour of nc may pass on the end of its input.
choose_nc() {
    command -v nc >/dev/null || fail 'reading from a server needs nc (netcat)'
    nc_options=(-v) nc_input=/dev/null
    case $(nc -h 2>&1 </dev/null | head -c 100 | tr -d '\0') in
    Ncat*) nc_options+=(--recv-only) ;;
    *BusyBox*) nc_options=() nc_input=$work/silence ;;
    esac
}

# Leaves the server's stream on descriptor 4, or nc's complaint in $complaint. It goes by what nc
# says, because a probe would use up a server that takes one client only.
connect() {
    local line
    complaint=''
    LC_ALL=C nc "${nc_options[@]}" "$1" "$2" >"$work/stream" 2>"$work/said" 0<>"$nc_input" &
    source_pids+=($!)
    exec 4<"$work/stream" 5<"$work/said"
    if ((${#nc_options[@]})); then
        while IFS= read -r line <&5; do
            [[ $line == *succeeded* || $line == *' open' || $line == *'Connected to'* ]] && return
            complaint=$line
        done
    else # BusyBox says nothing unless it fails
        until read -rt 0 <&4; do IFS= read -rt 0.05 complaint <&5 && break; done
        [[ $complaint ]] || IFS= read -rt 0.05 complaint <&5 || return 0
    fi
    complaint=${complaint:-nc failed}
    wait "${source_pids[-1]}"
    unset 'source_pids[-1]'
    return 1
}

# Writes the server's stream for ever. The byte CAN spoils a line that a lost connection cut short.
keep_connected() {
    local pauses=(0.1 0.25 0.5 1 2 4 8 15) tries=0 said='' started
    trap 'kill "${source_pids[@]}" 2>/dev/null; exit' TERM PIPE
    for (( ; ; tries += tries < ${#pauses[@]} - 1)); do
        started=$SECONDS source_pids=()
        if connect "$@"; then
            cat <&4 &
            source_pids+=($!)
            wait "${source_pids[@]}"
            printf '\030\n'
            complaint='it closed the connection'
            ((SECONDS - started < 2)) || tries=0
            ((SECONDS - started < 60)) || said=''
        fi
        [[ $said ]] || say "cannot read from $1:$2: $complaint; will keep trying to reconnect"
        said=1
        read -rt "${pauses[tries]}" <>"$work/silence"
    done
}

connect_to_generator() {
    local line
    cms-gen --port 0 "$@" 26 2>"$work/generator" </dev/null &
    source_pids+=($!)
    IFS= read -r line <"$work/generator"
    [[ $line == *listening* ]] || fail "$line"
    connect 127.0.0.1 "${line##*:}" || fail "cannot reach cms-gen: $complaint"
}

# Leaves what cms-parse is to read in $operands, or on descriptor 4.
open_source() {
    local file
    exec 4<&0
    if [[ $demo || ${#operands[@]} == 0 ]] || names_server; then choose_nc; fi
    if [[ $reconnect ]]; then
        keep_connected "${operands[0]-localhost}" "${operands[1]-9000}" >"$work/rejoined" &
        source_pids+=($!) operands=()
        exec 4<"$work/rejoined"
    elif [[ $demo ]]; then
        connect_to_generator "$demo" 20000
    elif ((${#operands[@]} == 0)); then
        connect localhost 9000 && return
        [[ $complaint == *refused* ]] || fail "cannot read from localhost:9000: $complaint"
        [[ $is_service ]] && fail "nothing is listening on localhost:9000, and made-up data must not go to $is_service: name a source, or give --reconnect"
        say 'nothing is listening on localhost:9000, so this is a made-up stream from cms-gen'
        connect_to_generator 1200 2000
    elif names_server; then
        connect "${operands[@]}" || fail "cannot read from ${operands[0]}:${operands[1]}: $complaint"
        operands=()
    fi
    for file in "${operands[@]}"; do
        [[ -d $file ]] && fail "$file is a folder: name the logs in it, as with $file/*"
        [[ $file == - || -r $file ]] || fail "cannot read the file $file"
        [[ $file -ef $output || $file -ef $plot ]] && misuse "that would overwrite the input $file"
    done
}

reads_stored_files() {
    local file
    for file in "${operands[@]}"; do [[ $file != - && -f $file ]] || return; done
    ((${#operands[@]}))
}

# Ends the script if the files are logs with dates.
try_overview() {
    local command files=("${operands[@]/#-/./-}") status
    printf -v command ' %q' "$0" "${reading_words[@]}" "${files[@]}"
    if ((${#files[@]} > 8)); then
        printf -v command ' %q' "$0" "${reading_words[@]}"
        command+=' FILE...'
    fi
    [[ $(type -P "$name") -ef $0 ]] && command=" $name ${command# * }"
    cms-overview --if-dated --command="${command# }" "${parse_options[@]}" "${overview_options[@]}" -- "${operands[@]}" &
    stage_pids=($!)
    wait $!
    status=$? stage_pids=()
    ((status == 4)) || exit $((status > 2 ? 1 : status))
}

# A page shows the whole input too, if that can be read twice. The stages name any trouble in it.
prepare_page() {
    local list=200
    if reads_stored_files && cms-overview --results "${parse_options[@]}" "${overview_options[@]}" \
        -- "${operands[@]}" >"$work/overview" 2>/dev/null; then
        report_options+=("--overview=$work/overview") list=1
    elif [[ ! $has_reach ]]; then
        pairs_options+=(--reach=2) exact_options+=(--reach=2)
    fi
    # The page's table has 12 rows, and only those show their clients.
    [[ $has_list ]] || pairs_options+=("--list=$list" --detail=12) exact_options+=("--list=$list" --detail=12)
}

# Starts a stage that reads descriptor 4, and leaves its output there for the next.
stage() {
    local pipe=$work/${#stage_pids[@]}
    "$@" <&4 >"$pipe" 4<&- 5<&- &
    stage_pids+=($!) stage_names+=("$1")
    exec 4<"$pipe"
}

# tee writes its stdout first, so the file has every line that the report has seen.
# shellcheck disable=SC2317 # called through stage
record_results() {
    exec tee /dev/fd/3 3>&1 >"$work/results" 2>/dev/null
}

start_stages() {
    stage cms-parse "${parse_options[@]}" -- "${operands[@]}"
    export CMS_QUIET_ECHO=1
    if [[ $exact ]]; then
        stage cms-exact "${exact_options[@]}"
    else
        stage cms-sketch "${sketch_options[@]}"
        stage cms-pairs "${pairs_options[@]}"
    fi
    [[ $plot ]] && stage record_results
    cms-report "${report_options[@]}" <&4 4<&- 5<&- &
    stage_pids+=($!) stage_names+=(cms-report)
    exec 4<&-
}

# Returns the status of the first stage that failed.
wait_for_stages() {
    local index status first=0 pid
    for ((index = ${#stage_pids[@]} - 1; index >= 0; index--)); do
        # tee does not notice that its reader has gone until it next writes.
        [[ ${stage_names[index]} == record_results ]] && kill "${stage_pids[index]}" 2>/dev/null
        wait "${stage_pids[index]}" 2>/dev/null
        status=$?
        unset 'stage_pids[index]'
        [[ ${stage_names[index]} == record_results ]] && continue
        ((status > 128)) && say "${stage_names[index]} was ended by signal $((status - 128))"
        ((status)) && first=$((status == 2 || first == 2 ? 2 : 1))
    done
    for pid in "${source_pids[@]}"; do
        kill -PIPE "$pid" 2>/dev/null && kill "$pid" 2>/dev/null && continue
        wait "$pid" 2>/dev/null
        status=$?
        ((status == 0 || status == 141)) || { say "the source failed with status $status"; first=1; }
    done
    return $first
}

draw_plot() {
    cms-report --format tsv ${every:+"$every"} "$work/results" >"$work/reports" 2>/dev/null
    (($(wc -l <"$work/reports") > 1)) || { say 'there is no report to plot'; return 1; }
    local terminal=svg solid=pairs dashed=at_most label='pairs over the threshold'
    [[ $plot == *.png ]] && terminal=pngcairo
    [[ $has_list && ! $has_threshold ]] && solid=max dashed=p99 label=similarity
    [[ $has_reach && ! $has_list$has_threshold ]] && solid=reached dashed=reach_unsure label=clients
    local x='"seconds"' axis='set xlabel "seconds"; set xrange [0:STATS_max + 1]'
    if [[ $(head -1 "$work/reports") == *$'\t'time* ]]; then
        x='(timecolumn(10, "%Y-%m-%dT%H:%M:%SZ"))'
        axis='set xlabel "UTC"; set xtics time; set format x "%Y-%m-%d\n%H:%M:%S" time; set rmargin 8
              unit = STATS_max > 5e5 ? 86400 : STATS_max > 2e4 ? 3600 : STATS_max > 300 ? 60 : 1
              set xtics unit * ceil((STATS_max + 1.0) / 5 / unit)'
    fi
    (cd "$work" && gnuplot >picture) <<END && cp -- "$work/picture" "$plot"
set terminal $terminal size 900,600 noenhanced background "white"
set datafile separator tab
set key above right
set multiplot layout 2,1
set grid; set lmargin 12; set offsets 0, 0, graph 0.1, 0
stats "reports" using "seconds" nooutput
$axis
set yrange [0:1<*]
set ylabel "$label"
plot "reports" using $x:"$solid" with steps lw 2 title "$solid", \\
    "" using $x:"$dashed" with steps dt 2 title "$dashed"
set ylabel "rows a second"
rate(n, t) = (r = t > t0 ? (n - n0) / (t - t0) : n, n0 = n, t0 = t, r); n0 = t0 = 0
plot "reports" using $x:(rate(column("updates"), column("seconds"))) with fsteps lw 2 notitle
END
}

clean_up() {
    local status=$? index
    trap '' INT TERM HUP
    # From the end backwards, so that no stage complains of the one before it.
    for ((index = ${#stage_pids[@]} - 1; index >= 0; index--)); do
        kill "${stage_pids[index]}" 2>/dev/null
    done
    kill "${source_pids[@]}" 2>/dev/null
    wait 2>/dev/null
    if [[ $top && -e $work/messages ]]; then
        exec 2>&6
        cat "$work/messages" >&2
    fi
    if [[ $plot && -s $work/results ]]; then
        draw_plot || status=1
    fi
    rm -rf -- "$work"
    exit "$status"
}

find_programs
read_arguments "$@"
settle_options
work=$(mktemp -d) || fail 'cannot make a working directory'
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM
trap 'exit 129' HUP
mkfifo "$work"/{stream,said,silence,rejoined,generator,0,1,2,3} || fail 'cannot make pipes'
open_source
[[ ! $has_question ]] && reads_stored_files && try_overview
[[ " ${report_options[*]} " == *' --format=html '* ]] && prepare_page
# Messages would be lost under the full-screen view, so they wait until it has gone.
[[ $top ]] && exec 6>&2 2>"$work/messages"
start_stages
wait_for_stages
