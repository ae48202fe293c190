# shellcheck shell=bash
# Installs OpenClaw and the Node that it needs into $CACHE, and puts both on PATH.
# To use a copy that is already there, set CLAW_INTEGRITY_TEST_OPENCLAW and put its commands on PATH.

install_openclaw() {
  local prefix=$1 node_version=$2 openclaw_version=$3
  [[ -e $prefix/installed ]] && return
  command -v npm >/dev/null || {
    echo "npm is needed to install OpenClaw for the tests" >&2
    return 1
  }
  # The sandbox runs OpenClaw as another user, who must be able to read it.
  (
    umask 022
    mkdir -p "$prefix" && cd "$prefix" && echo '{"private": true}' >package.json &&
      npm install --no-audit --no-fund --loglevel=error "node@$node_version" &&
      PATH=$prefix/node_modules/.bin:$PATH OPENCLAW_STATE_DIR=$prefix/install-state \
        npm install --no-audit --no-fund --loglevel=error "openclaw@$openclaw_version" &&
      node_modules/.bin/node --version >installed
  ) >&2
}

if [[ -z ${CLAW_INTEGRITY_TEST_OPENCLAW:-} ]]; then
  openclaw_prefix=$CACHE/openclaw-2026.9.6
  install_openclaw "$openclaw_prefix" 24.16.0 2026.9.6 || return 1
  export CLAW_INTEGRITY_TEST_OPENCLAW=$openclaw_prefix/node_modules/openclaw
  export PATH=$openclaw_prefix/node_modules/.bin:$PATH
fi
