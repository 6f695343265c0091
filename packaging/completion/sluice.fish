# Completion for sluice in fish. The command itself says what may come next.
function __sluice_offers
    set -l words (commandline -opc)
    set -l begun (commandline -ct)
    $words[1] completion fish -- $words[2..-1] "$begun" 2>/dev/null
end
complete -c sluice -f -a '(__sluice_offers | string match -v :files)'
complete -c sluice -F -n 'contains -- :files (__sluice_offers)'
