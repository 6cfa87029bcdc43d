#!/usr/bin/env bash
# Rewrites link/hot.ld from the functions that ordinary calls run. Needs Linux, valgrind and jq.
# With --check it changes nothing, and fails if too much of what they run lies elsewhere.
# usage: benches/layout.sh [UNSTRIPPED_BINARY]
#        benches/layout.sh --check BINARY
# shellcheck disable=SC2016 # What looks like a variable is jq's, or data for the hook.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
most_percent_elsewhere=5
checks=
if [ "${1:-}" = --check ]; then
  checks=yes
  shift
fi
binary=$(realpath -m "${1:-$root/target/$(rustc --print host-tuple)/release/hx-hook}")
if [ $# -eq 0 ]; then
  # A change to the profile would change every function's name.
  (cd "$root" && cargo rustc --release --bin hx-hook -- -C strip=none)
fi
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
project=$home/project
git init --quiet "$project"
mkdir -p "$project"/{packages/{a,b,c},src/{a,b,c}}
echo text >"$project/README.md"
echo API_KEY=q7Lw2Rv9Xc4Tn8Bd3Hs6Zk1M >"$project/.env"
echo '{"scripts": {"test": "tsc --noEmit && vitest run"}}' >"$project/package.json"
printf 'OUT = build\ntest:\n\tpytest -q $(OUT)\n' >"$project/Makefile"

mapfile -t variables <"$root/benches/hook/data/environment.txt"

# Sends one call to the hook, with any further fields of its payload. The call is judged, never run.
send() {
  jq --arg cwd "$project" --arg tool "$1" --rawfile text "$root/docs/masking.md" \
    --rawfile python "$root/benches/hook/data/report.py" \
    ". + {cwd: \$cwd, tool_name: \$tool, tool_input: $2} + $3" \
    "$root/fixtures/payloads/claude-code/PreToolUse.Bash.main.json" |
    env -i "${variables[@]}" HOME="$home" "${@:4}" "$binary" hook claude-code >/dev/null
}

# Prints the functions that the call runs or, for a check, the addresses of its instructions.
profile() {
  # The first time fills the caches.
  send "$1" "$2" null
  send "$1" "$2" "${3:-null}" "$(command -v valgrind)" --quiet --tool=callgrind --demangle=no \
    --compress-strings=no --compress-pos=no --dump-instr=yes --callgrind-out-file="$home/profile" ||
    echo "The machine is so busy that a call met its deadline, so its profile is cut short." >&2
  if [ "$checks" ]; then
    sed -n 's/^\(0x[0-9a-f]*\) .*/\1/p' "$home/profile"
  else
    sed -n "s/^fn=//p" "$home/profile" | sed "s/'[0-9]*$//" | sort -u
  fi
}

# The most common come first.
sleep 0.1
{
  profile Read '{file_path: "README.md"}'
  profile Read '{file_path: "README.md"}' \
    '{hook_event_name: "PostToolUse", tool_response: {type: "text", file: {content: $text[:1500]}}}'
  profile Edit '{file_path: "README.md", new_string: "a"}'
  echo more >>"$project/README.md"
  profile Edit '{file_path: "README.md", new_string: "a"}' '{hook_event_name: "PostToolUse", tool_response: {}}'
  profile Edit '{file_path: "README.md", old_string: "text", new_string: "a"}'
  profile Glob '{pattern: "*.md"}'
  profile Bash '{command: "git status --short && cargo test --workspace 2>&1 | tail -n 20"}'
  profile Bash '{command: "git status --short && cargo test 2>&1 | tail -n 20"}' \
    '{hook_event_name: "PostToolUse", tool_response: {stdout: $text[:1500], stderr: ""}}'
  mkdir "$home/.agents"
  cat >"$home/.agents/policy.toml" <<'END'
include = "preset:layered-harness"
rule = [{ id = "a", action = "deny", command = "git b", reads = ["a"], reason = "a" }]
END
  cat >"$project/rules.toml" <<'END'
[[rule]]
id = "b"
action = "deny"
reads = "*.md"
contains = "mark"
reason = "b"

[[rule]]
id = "c"
action = "ask"
any = [{ command = "git tag", args = "a", flags = "-a" }, { env = "A=b" }, { mcp = "a/*" }, { writes = "a/**" }]
reason = "c"
END
  mv "$home/.agents/policy.toml" "$home/with-a-head.toml"
  echo 'include = ["preset:specialist-team", "../project/rules.toml"]' >"$home/.agents/policy.toml"
  sleep 0.1
  profile Read '{file_path: "README.md"}'
  profile Bash '{command: "git status --short && cargo test --workspace 2>&1 | tail -n 20"}'
  profile Edit '{file_path: "README.md", old_string: "text", new_string: "a"}'
  rm "$home/.agents/policy.toml"
  profile Bash '{command: "cd src && cat ../README.md | sed -n \"1,5p\"; ls *.md >/dev/null || echo $(pwd)"}'
  profile Bash '{command: "npm test && make test"}'
  profile Grep '{pattern: "Total", output_mode: "content"}'
  profile Bash '{command: "for f in a b; do grep -rn \"$f\" src; done; find . -name \"*.md\""}'
  profile Write '{file_path: "new.md", content: $text}'
  profile Bash '{command: ("cat > a.py <<\"END\"\n" + $python + "END\npython3 a.py")}'
  profile Bash '{command: "git push --force origin main"}'
  profile Agent '{prompt: "a", subagent_type: "general-purpose", model: "fable"}'
  mv "$home/with-a-head.toml" "$home/.agents/policy.toml"
  sleep 0.1
  profile Bash '{command: "ls"}'
} >"$home/functions"

if [ "$checks" ]; then
  read -r start size < <(readelf -SW "$binary" | sed -n 's/.* \.text\.hot *PROGBITS *\([^ ]*\) [^ ]* \([^ ]*\).*/\1 \2/p') ||
    { echo "$binary was linked without link/hot.ld." >&2 && exit 1; }
  sort -u "$home/functions" | xargs printf '%d\n' | awk -v start=$((16#$start)) -v size=$((16#$size)) \
    -v most=$most_percent_elsewhere '
    $1 < start || $1 >= start + size { elsewhere++ }
    END {
      printf "%.1f%% of what ordinary calls run is outside link/hot.ld.\n", 100 * elsewhere / NR
      if (100 * elsewhere > most * NR) { print "Run benches/layout.sh, and commit the result."; exit 1 }
    }'
  exit
fi

# A Rust function has a section of its own; the C library has one for each file.
nm -A "$(cc -print-file-name=libc.a)" 2>/dev/null >"$home/libc"
nm "$binary" >"$home/symbols"
{
  echo "/* Written by benches/layout.sh. A stale line only costs time. */"
  echo "SECTIONS { .text.hot : {"
  echo "*crt1.o(.text) *crtbeginT.o(.text) *(.text.main) *(.text._dl_get_origin) *(.iplt)"
  echo "*libgcc.a:*(.text) *libcompiler_builtins*(.text*) *libgcc_eh.a:unwind-dw2-fde-dip.o(.text)"
  echo "*libm*.a:e_pow.o(.text) *libm*.a:s_ceil.o(.text) *libm*.a:s_trunc*.o(.text)"
  # These look for the kernel's clock, which valgrind hides.
  for name in dl-object dl-lookup dl-setup_hash pthread_mutex_lock pthread_mutex_unlock; do
    echo "*libc.a:$name.o(.text)"
  done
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
    sed -E '/^_R/ { s/\..*//; s/Cs[0-9A-Za-z]{11}_/Cs???????????_/g; s/Cs[0-9A-Za-z]{10}_/Cs??????????_/g; s/.*/*(.text*.&*)/ }' | awk '!seen[$0]++'
  echo "} } INSERT BEFORE .text;"
} >"$root/link/hot.ld"
