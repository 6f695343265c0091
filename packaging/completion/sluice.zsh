#compdef sluice
# Completion for sluice in zsh. The command itself says what may come next.
_sluice() {
    local offer word found=1
    local -a offers whole open
    offers=(${(f)"$(${(Q)~words[1]} completion zsh -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
    for offer in ${offers:#:files}; do
        word=${offer%%$'\t'*}
        case $word in
        *=) open+=($word) ;;
        *) whole+=("$word${${offer#*$'\t'}:+:${offer#*$'\t'}}") ;;
        esac
    done
    _describe sluice whole -- open -S '' && found=0
    if (( ${offers[(Ie):files]} )); then
        compset -P '*='
        _files && found=0
    fi
    return found
}
if [[ $funcstack[1] == _sluice ]]; then
    _sluice "$@"
else
    compdef _sluice sluice
fi
