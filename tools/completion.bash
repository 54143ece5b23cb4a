# Bash completion for every cms program. It reads the program's --help, so it never falls behind.

_cms_complete() {
    local program=$1 word=$2 previous=$3 help choices
    help=$("$program" --help 2>/dev/null) || return
    if [[ $word == -* ]]; then
        choices=$(grep -oE -- '--[a-z][a-z-]*' <<<"${help%%Example:*}")
    elif [[ $previous == --shm ]]; then
        choices=$(cd /dev/shm && compgen -G '*')
    elif [[ $help =~ \ "$previous"\ ([a-z_]+(\|[a-z_0-9]+)+) && $previous == --* ]]; then
        choices=${BASH_REMATCH[1]//|/ }
    elif ((COMP_CWORD == 1)) && [[ $program == *cms-bloom ]]; then
        choices=$(sed -n 's/^  \([a-z]*\) \[*FILTER.*/\1/p' <<<"$help")
    elif [[ $program == *cms-query ]]; then
        choices=$(head -1 <<<"$help" | grep -oP '(\[|\| )\K[a-z]+')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}

complete -o default -F _cms_complete \
    cms-{bloom,distinct,exact,gen,merge,overview,pairs,parse,pipeline,query,report,sample,sketch,spark,topk}
