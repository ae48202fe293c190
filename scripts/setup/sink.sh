# shellcheck shell=bash
# Installs the real clients that the sink is tested with, and strace, which kills a quarantine move
# at each of its steps.

sink_packages=()
for program in curl git python3 strace; do
  command -v "$program" >/dev/null || sink_packages+=("$program")
done
if ((${#sink_packages[@]})); then
  sink_as_root=()
  ((EUID == 0)) || sink_as_root=(sudo)
  "${sink_as_root[@]}" apt-get update -qq >&2 &&
    "${sink_as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qqy "${sink_packages[@]}" >&2 ||
    return 1
fi
