# The supervisor, as a copy of the host's binary. The build fails if that cannot run here.
ARG BASE
FROM ${BASE}

COPY claw-integrity /init
RUN ["/init", "--version"]
