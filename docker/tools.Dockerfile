# The programs that skills commonly call, and the user who runs them.
# BASE is any image of the Debian family with Node. One that has the main programs needs no network.
ARG BASE=node:24-trixie-slim
FROM ${BASE}
USER root

RUN if ! (command -v curl && command -v git && command -v python3) >/dev/null; then \
      apt-get update \
      && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        bind9-dnsutils ca-certificates curl git jq make netcat-openbsd openssh-client openssl perl procps \
        python-is-python3 python3 python3-dotenv python3-httpx python3-pip python3-requests python3-yaml \
        ruby unzip wget xxd xz-utils zip \
      && rm -rf /var/lib/apt/lists/*; \
    fi

ARG USER_NAME
ARG USER_HOME
RUN sed -i '/^[^:]*:[^:]*:1000:/d' /etc/passwd /etc/group \
    && echo "${USER_NAME}:x:1000:1000::${USER_HOME}:/bin/bash" >>/etc/passwd \
    && echo "${USER_NAME}:x:1000:" >>/etc/group \
    && mkdir -p "${USER_HOME}" /etc/ssl/certs
