#!/usr/bin/env bash
# Rewrites src/hot.ld from the functions that ordinary calls run. Needs Linux, valgrind and jq.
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

# Prints the functions that one call runs. The call is judged, never run.
profile() {
  jq -n --arg cwd "$home/project" --arg tool "$1" "{session_id: \"s\", cwd: \$cwd,
    model: \"claude-opus-5\", hook_event_name: \"PreToolUse\", tool_name: \$tool, tool_input: $2}" |
    env -i HOME="$home" "$(command -v valgrind)" --quiet --tool=callgrind --demangle=no \
      --compress-strings=no --callgrind-out-file="$home/profile" "$binary" hook claude-code >/dev/null
  sed -n "s/^fn=//p" "$home/profile" | sed "s/'[0-9]*$//" | sort -u
}

# The first call makes the log's folder, which later ones need not do.
profile Glob '{}' >/dev/null
{
  profile Bash '{command: "git status --short && cargo test 2>&1 | tail -n 20"}'
  profile Read '{file_path: "README.md"}'
  profile Edit '{file_path: "README.md", new_string: "a"}'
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
{
  echo "/* Written by benches/layout.sh. It only orders code, so a stale line is harmless. */"
  echo "SECTIONS { .text.hot : {"
  echo "*crt1.o(.text) *crtbeginT.o(.text) *(.text.main)"
  awk '
    FILENAME ~ /libc$/ { if ($2 ~ /^[TtWi]$/) { split($1, part, ":"); member[$3] = part[2] }; next }
    $1 in member {
      print "*libc.a:" member[$1] "(.text .text.*)"
      if (sub(/-avx2?/, "-evex", member[$1])) print "*libc.a:" member[$1] "(.text .text.*)"
      next
    }
    # Crate hashes, and the back references that count past them, differ between builds.
    /^_R/ { sub(/\..*/, ""); gsub(/Cs[0-9A-Za-z]+_/, "Cs*_"); gsub(/B[0-9A-Za-z][0-9A-Za-z]?_/, "B*_"); print "*(.text*." $1 "*)" }
  ' "$home/libc" "$home/functions" | awk '!seen[$0]++'
  echo "} } INSERT BEFORE .text;"
} >"$root/src/hot.ld"
