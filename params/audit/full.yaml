# Every check. The judges and the thread instruments need people's labels, in SIMKIT_DATA.
cases: cases
run: outputs/reference/reactions-quick
