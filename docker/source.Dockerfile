# The supervisor, compiled from source, for hosts whose own binary cannot run in the image.
ARG BASE
FROM rust:1.95-bookworm AS build

WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin claw-integrity

FROM ${BASE}
COPY --from=build /source/target/release/claw-integrity /init
RUN ["/init", "--version"]
