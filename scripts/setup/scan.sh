# shellcheck shell=bash
# Fetches the SARIF 2.1.0 schema into $CACHE, from a package of Microsoft's SARIF SDK.

if [[ -z ${CLAW_INTEGRITY_TEST_SARIF_SCHEMA:-} ]]; then
  export CLAW_INTEGRITY_TEST_SARIF_SCHEMA=$CACHE/sarif/package/lib/schemas/sarif-2.1.0-rtm.5.json
  if [[ ! -s $CLAW_INTEGRITY_TEST_SARIF_SCHEMA ]]; then
    (
      mkdir -p "$CACHE/sarif" && cd "$CACHE/sarif" &&
        tar -xzf "$(npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0)"
    ) >&2 || return 1
  fi
fi
