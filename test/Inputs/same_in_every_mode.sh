#!/bin/sh
# same_in_every_mode.sh SOURCE PREFIX [ARGUMENT...]
# Runs a program with one lane and with several widths and thread counts, and prints its output if
# that is always the same. The program's results must be exact, since rounding may differ.
set -e
source=$1 prefix=$2
shift 2
dslc "$source" -O0 -o "$prefix.exe"
"$prefix.exe" -n 1 "$@" > "$prefix.expected"
for bits in 128 256 512; do
  dslc "$source" --vector-bits=$bits -o "$prefix.exe"
  for threads in 1 3; do
    "$prefix.exe" -n $threads "$@" > "$prefix.found"
    cmp "$prefix.expected" "$prefix.found"
  done
done
cat "$prefix.expected"
