# Completion for sluice in bash. The command itself says what may come next.
_sluice() {
    local typed=${COMP_LINE:0:COMP_POINT} words word
    # shellcheck disable=SC2162 # a backslash keeps a space within its word
    read -a words <<<"$typed"
    [[ $typed == *[^\\]' ' ]] && words+=('')
    COMPREPLY=()
    while IFS=$'\t' read -r word _; do
        if [[ $word != :files ]]; then
            COMPREPLY+=("$word")
        elif ((${#COMPREPLY[@]})); then
            compopt -o filenames
            mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
        else
            compopt -o default
        fi
    done < <("${1/#\~\//$HOME/}" completion bash -- "${words[@]:1}" 2>/dev/null)
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
}
complete -F _sluice sluice
