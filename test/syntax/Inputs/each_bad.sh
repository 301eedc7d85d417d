# Usage: each_bad.sh TEST FOLDER
# Parses each "BAD:" line of the test as a program of its own, with printf's %b escapes, and prints
# the first line of each message. Fails unless every one is refused.
mkdir -p "$2" && cd "$2" || exit 1
sed -n 's/^BAD: *//p' "$1" | while IFS= read -r program; do
  printf '%b' "$program" > bad.dsl
  dslc --emit=ast bad.dsl > /dev/null 2> messages
  [ $? -eq 1 ] || { echo "not refused: $program" >&2; exit 1; }
  echo "program"
  sed -n -E 's/^(bad.dsl:|dslc: )//p' messages
done
