ARG BASE=debian:bookworm-slim
FROM ${BASE}

# Chromium's package asks for desktop tools that it never runs headless, and they bring 200 MB of graphics drivers.
# An empty package stands in for them, which keeps apt usable in images built on this one.
RUN mkdir -p /tmp/no-desktop/DEBIAN \
    && printf '%s\n' 'Package: no-desktop' 'Version: 1' 'Architecture: all' 'Maintainer: spa-crawler' \
        'Provides: x11-utils, xdg-utils' 'Description: Stands in for desktop tools' >/tmp/no-desktop/DEBIAN/control \
    && dpkg-deb --build /tmp/no-desktop && dpkg --install /tmp/no-desktop.deb \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates chromium-headless-shell libatomic1 python3-venv tini \
        fonts-dejavu-core fonts-liberation fonts-noto-color-emoji fonts-wqy-microhei \
    && apt-get clean && rm -rf /var/lib/apt/lists/* /tmp/no-desktop* /usr/lib/chromium/libVkLayer_* \
    && useradd --uid 10001 --user-group --home-dir /tmp --no-create-home --no-log-init crawler \
    && install --directory --owner crawler --group crawler /data

# There is no USER line: the entrypoint gives up root itself, in favour of whoever owns /data.
ENV PATH=/opt/venv/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/tmp USER=crawler LANG=C.UTF-8
WORKDIR /data
ENTRYPOINT ["entrypoint"]
CMD ["--help"]

# Dependencies get a layer of their own, through an empty package, so that a change to the source leaves it alone.
ARG EXTRAS=mongodb,postgres,sheets,warc,xlsx
COPY pyproject.toml /src/
RUN python3 -m venv /opt/venv \
    && sed --in-place '/^\[tool\./,$d' /src/pyproject.toml \
    && mkdir /src/spa_crawler && touch /src/README.md /src/spa_crawler/__init__.py \
    && pip install --no-cache-dir "/src[${EXTRAS}]"

COPY . /src/
RUN pip install --no-cache-dir --no-deps --force-reinstall /src \
    && install /src/deploy/entrypoint.sh /usr/local/bin/entrypoint \
    && rm -rf /src
