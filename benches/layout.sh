#!/usr/bin/env bash
# Rewrites link/hot.ld from the functions that ordinary calls run. Needs Linux, valgrind and jq.
# usage: benches/layout.sh [UNSTRIPPED_BINARY]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
binary=${1:-$root/target/$(rustc --print host-tuple)/release/hx-hook}
if [ $# -eq 0 ]; then
  (cd "$root" && CARGO_PROFILE_RELEASE_STRIP=false cargo build --release)
fi
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
git init --quiet "$home/project"
echo text >"$home/project/README.md"
echo API_KEY=q7Lw2Rv9Xc4Tn8Bd3Hs6Zk1M >"$home/project/.env"

# Prints the functions that one call runs, with any further fields of its payload. The call is judged, never run.
profile() {
  jq -n --arg cwd "$home/project" --arg tool "$1" --rawfile text "$root/docs/masking.md" "{session_id: \"s\",
    cwd: \$cwd, model: \"claude-opus-5\", hook_event_name: \"PreToolUse\", tool_name: \$tool, tool_input: $2} + ${3:-null}" |
    env -i HOME="$home" "$(command -v valgrind)" --quiet --tool=callgrind --demangle=no \
      --compress-strings=no --callgrind-out-file="$home/profile" "$binary" hook claude-code >/dev/null
  sed -n "s/^fn=//p" "$home/profile" | sed "s/'[0-9]*$//" | sort -u
}

# The first call makes the log's folder, which later ones need not do.
profile Glob '{}' >/dev/null
{
  profile Bash '{command: "git status --short && cargo test 2>&1 | tail -n 20"}'
  # shellcheck disable=SC2016 # It is jq's variable.
  profile Bash '{command: "git status --short && cargo test 2>&1 | tail -n 20"}' \
    '{hook_event_name: "PostToolUse", tool_response: {stdout: $text[:1500], stderr: ""}}'
  profile Read '{file_path: "README.md"}'
  profile Edit '{file_path: "README.md", new_string: "a"}'
  profile Edit '{file_path: "README.md", new_string: "a"}' '{hook_event_name: "PostToolUse", tool_response: {}}'
  profile Bash '{command: "cat > a.md <<\"END\"\na\nEND"}'
  profile Bash '{command: "git push --force origin main"}'
  profile Agent '{prompt: "a", subagent_type: "general-purpose", model: "fable"}'
  # shellcheck disable=SC2016 # It is data for the hook.
  profile Bash '{command: "cd . && for f in a b; do grep -n \"$f\" README.md || echo $(pwd); done; ls *.md"}'
  mkdir "$home/.agents"
  printf '[[rule]]\nid = "a"\naction = "deny"\ncommand = "a b"\nreads = ["a"]\nreason = "a"\n' >"$home/.agents/policy.toml"
  profile Bash '{command: "ls"}'
} >"$home/functions"

# A Rust function has a section of its own; the C library has one for each file.
nm -A "$(cc -print-file-name=libc.a)" 2>/dev/null >"$home/libc"
nm "$binary" >"$home/symbols"
{
  echo "/* Written by benches/layout.sh. A stale line is harmless. */"
  echo "SECTIONS { .text.hot : {"
  echo "*crt1.o(.text) *crtbeginT.o(.text) *(.text.main)"
  # The C library picks a version of these for the processor at start-up.
  for name in memmove memcpy memset memcmp memchr strlen strcmp strncmp strchr strchrnul strnlen; do
    echo "*libc.a:$name.o(.text) *libc.a:$name-avx2.o(.text.*) *libc.a:$name-evex.o(.text.*)"
  done
  echo "*libc.a:mem*-avx*-erms.o(.text.*) *libc.a:mem*-evex*.o(.text.*) *libc.a:memcmp-avx2-movbe.o(.text.*)"
  awk '
    FILENAME ~ /libc$/ { if ($2 ~ /^[TtWi]$/) { split($1, part, ":"); member[$3] = part[2] }; next }
    # Identical functions are folded into one, which may have any of their names.
    FILENAME ~ /symbols$/ { address[$3] = $1; if (count[$1]++ < 12) names[$1] = names[$1] " " $3; next }
    $1 in member { print "*libc.a:" member[$1] "(.text .text.*)"; next }
    /^_R/ { total = split($1 names[address[$1]], name, " "); for (at = 1; at <= total; at++) print name[at] }
  ' "$home/libc" "$home/symbols" "$home/functions" |
    # A crate's hash changes with its version and its dependencies.
    sed -E '/^_R/ { s/\..*//; s/Cs[0-9A-Za-z]{11}_/Cs???????????_/g; s/.*/*(.text*.&)/ }' | awk '!seen[$0]++'
  echo "} } INSERT BEFORE .text;"
} >"$root/link/hot.ld"
