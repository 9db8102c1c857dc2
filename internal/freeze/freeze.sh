# Freezes an application with $1, and thaws it with $2: when a line comes on standard input, when that ends, or after $3 seconds.
# It tells what happens in single words on standard output. Both jobs are in the background, so that they outlive this shell and
# its connection.
trap '' HUP PIPE

# The output is collected first, since a command that wrote to a lost connection would fail.
run() {
	output=$("$@" 2>&1 </dev/null)
	code=$?
	printf '%s\n' "$output" >&2
	return "$code"
}

exec 3<&0
echo begun
{
	trap 'kill "$!"; wait; exit' TERM
	sleep "$3" >/dev/null 2>&1 &
	wait "$!"
	echo expired
	run sh -c "$2"
} &
timer=$!
{
	if run timeout "$3" sh -c "$1"; then
		echo frozen
		timeout "$3" sh -c 'read -r line' <&3 && echo held
	else
		echo refused
	fi
	kill "$timer" 2>/dev/null
	if run sh -c "$2"; then echo thawed; else echo stuck; fi
} &
wait
