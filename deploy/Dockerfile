# An image that runs `boxbase serve`. Build it in the repository root:
#   docker build --file deploy/Dockerfile --tag boxbase .

FROM rust:1.100-trixie AS build
WORKDIR /source
COPY . .
RUN cargo install --path . --locked --no-track --root /install

FROM debian:trixie-slim
# The certificates are for tables at HTTPS URLs, and curl is for the health check.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && install --directory --owner 10001 --group 10001 /srv/boxbase
COPY --from=build /install/bin/boxbase /usr/local/bin/boxbase
ENV BOXBASE_TABLES=/srv/boxbase
VOLUME /srv/boxbase
USER 10001:10001
EXPOSE 8080
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/ready"]
ENTRYPOINT ["boxbase"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
