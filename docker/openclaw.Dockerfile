# OpenClaw, for the driver of that name. BASE comes from tools.Dockerfile.
ARG BASE
FROM ${BASE}

ARG PREFIX
ARG OPENCLAW_VERSION=2026.9.6
RUN test -e "${PREFIX}/node_modules/openclaw" \
    || (npm install --prefix "${PREFIX}" --no-audit --no-fund "openclaw@${OPENCLAW_VERSION}" \
      && rm -rf /root/.npm /root/.openclaw)
