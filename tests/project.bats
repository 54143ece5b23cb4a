#!/usr/bin/env bats
# The C tests, the manual and installation.
# shellcheck disable=SC2154
load common

@test "unit tests" {
    for source in "$ROOT"/tests/unit/*.c; do
        "$CMS_BUILD/tests/unit/$(basename "$source" .c)"
    done
}

@test "accuracy against exact counts" {
    for source in "$ROOT"/tests/accuracy/*.c; do
        [[ $CMS_SANITIZED && $source == */similarity.c ]] && seeds=1 || seeds=
        "$CMS_BUILD/tests/accuracy/$(basename "$source" .c)" ${seeds:+"$seeds"}
    done
}

@test "each program has --help, --version and a manual page with the same options" {
    for program in "$CMS_BUILD"/bin/* pipeline.sh; do
        name=$(basename "$program")
        contains "$($program --version)" "$name 0."
        contains "$($program --help)" Example:
        fails_with 2 --help "$program --nonsense"
        equals "$(grep -oP '^\.It .*Fl -\K[a-z-]+' "$ROOT/man/${name/pipeline.sh/cms-pipeline}.1" | sort -u | xargs)" \
            "$(COLUMNS=200 $program --help | grep -P '^  -' | sed '/ as for cms-/d' | sed -E '/^  -/s/(  -[^ ]*( --[^ ]*)?).*/\1/' |
                grep -oP -- '--\K[a-z-]+' | grep -vxE 'help|version' | sort -u | xargs)"
    done
}

@test "includes point one way, with no circle, and no folder is crowded" {
    python3 "$ROOT/tests/includes.py" "$ROOT/tools"
    cp -r "$ROOT/tools" tools
    echo '#include "sketch/countmin/shape.h"' >>tools/lib/text/scan/fields.c
    echo '#include "base/memory.h"' >>tools/lib/base/program.c
    fails_with 1 'text/scan/fields may not include sketch/countmin/shape' "python3 '$ROOT/tests/includes.py' tools"
    contains "$stderr" 'a circle'
}

@test "make names an old compiler, or a missing library, in one line" {
    fails_with 2 'needs GCC 16' "make -s -C '$ROOT' toolchain CPPFLAGS='-U__GNUC__ -D__GNUC__=15'"
    fails_with 2 "run 'make deps'" "make -s -C '$ROOT' toolchain CPPFLAGS=-nostdinc"
    equals "$(grep -vc jobserver <<<"$stderr")" 1
}

@test "an installed copy runs on its own, and uninstall removes it" {
    make=(make -s -C "$ROOT" BUILD="$CMS_BUILD" DESTDIR="$PWD/stage area" PREFIX=/opt/cms)
    "${make[@]}" -o all install
    printf '0,a,1\n0,b,1\n' >trace
    equals "$(env -u CMS_BUILD PATH=/usr/bin:/bin 'stage area/opt/cms/bin/cms-pipeline' --tau 1 trace | columns 1,2)" 2,1
    [[ -f 'stage area/opt/cms/share/man/man5/cms-segment.5' ]]
    "${make[@]}" uninstall
    equals "$(find 'stage area' ! -type d)" ''
}

@test "bash completes options, their choices and actions" {
    # shellcheck source=tools/completion.bash
    source "$ROOT/tools/completion.bash"
    completions() { COMP_CWORD=$(($# - 1)) _cms_complete "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"; }
    equals "$(completions cms-sketch --e)" '--epsilon --every --export'
    equals "$(completions cms-report --format t)" 'table tsv'
    equals "$(completions pipeline.sh --la)" --lateness
    equals "$(completions cms-bloom c)" 'check clear contains'
    equals "$(completions cms-query s)" 'servers status'
    equals "$(completions cms-parse acc)" ''
    for program in "$CMS_BUILD"/bin/*; do complete -p "${program##*/}"; done
}
