# An image with hbridge and hbridge-shell. docs/install.md says how to run it.
ARG BASE=debian:13-slim

FROM $BASE AS build
WORKDIR /source
# The compilers are a layer of their own, which outlasts changes to the sources.
COPY tools/env.sh tools/install-deps tools/
RUN tools/install-deps build
COPY . .
# The checkout may hold the products of a build for another system, hence the clean.
RUN ./autogen.sh && ./configure --disable-dependency-tracking CFLAGS='-O2 -fstack-protector-strong' \
      CPPFLAGS=-D_FORTIFY_SOURCE=2 LDFLAGS=-Wl,-z,relro,-z,now \
    && make clean && make -j"$(nproc)" install-strip DESTDIR=/staged
# The libraries' packages are named differently in each release, so ask what the programs link.
RUN dpkg-shlibdeps -O /staged/usr/local/bin/* >/substitutions \
    && sed -n 's/^shlibs:Depends=//p' /substitutions >/libraries

FROM $BASE
COPY --from=build /libraries /tmp/libraries
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get satisfy --yes --no-install-recommends \
      ca-certificates "$(cat /tmp/libraries)" \
    && apt-get clean && rm -r /var/lib/apt/lists/* /tmp/libraries \
    && useradd --uid 10001 --user-group --home-dir /nonexistent --shell /usr/sbin/nologin hbridge
COPY --from=build /staged/usr/local/bin/ /usr/local/bin/
COPY --from=build /staged/usr/local/share/hbridge/ /usr/local/share/hbridge/

# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
EXPOSE 9090 9095

# Bash can speak HTTP, which spares the image curl and its libraries.
ENV HEALTH_HOST=127.0.0.1 HEALTH_PORT=9095
HEALTHCHECK CMD ["bash", "-c", "exec 3<>/dev/tcp/$HEALTH_HOST/$HEALTH_PORT \
    && printf 'GET /healthz HTTP/1.0\\r\\n\\r\\n' >&3 && read -r _ status _ <&3 && [[ $status == 200 ]]"]

# No shell comes between, so hbridge is process 1 and gets the SIGTERM. It has no --bind here,
# because on the host's network that would open HBase to everyone.
ENTRYPOINT ["hbridge"]
