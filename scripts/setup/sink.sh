# shellcheck shell=bash
# The real clients that the sink is tested with, and strace, which kills a quarantine move at each step.

install_missing curl:curl git:git python3:python3 strace:strace
