# Usage: capped.sh COMMAND...
# Runs the command with 4 GB of memory and 10 s of CPU time, and fails unless its status is 1.
ulimit -v 4000000
ulimit -t 10
"$@" 2>&1
[ $? -eq 1 ]
