ARG BASE=debian:bookworm-slim
FROM ${BASE}

RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates chromium-headless-shell python3-venv tini \
        fonts-dejavu-core fonts-liberation fonts-noto-color-emoji fonts-wqy-microhei \
    && apt-get clean && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /tmp --no-create-home --no-log-init crawler \
    && install --directory --owner crawler --group crawler /data

# Dependencies get a layer of their own, through an empty package, so that a change to the source leaves it alone.
ARG EXTRAS=impersonate,mongodb,postgres,sheets,warc,xlsx
COPY pyproject.toml /src/
RUN python3 -m venv /opt/venv \
    && sed --in-place '/^\[tool\./,$d' /src/pyproject.toml \
    && mkdir /src/spa_crawler && touch /src/README.md /src/spa_crawler/__init__.py \
    && /opt/venv/bin/pip install --no-cache-dir "/src[${EXTRAS}]"

COPY . /src/
RUN /opt/venv/bin/pip install --no-cache-dir --no-deps --force-reinstall /src \
    && install /src/deploy/entrypoint.sh /usr/local/bin/entrypoint \
    && rm -rf /src

# There is no USER line: the entrypoint gives up root itself, in favour of whoever owns /data.
ENV PATH=/opt/venv/bin:/usr/local/bin:/usr/bin:/bin HOME=/tmp USER=crawler LANG=C.UTF-8
WORKDIR /data
ENTRYPOINT ["entrypoint"]
CMD ["--help"]
