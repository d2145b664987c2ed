# From the repository's root: docker build --file deploy/Dockerfile --tag croupier .
FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/croupier \
    && /opt/croupier/bin/pip install --no-cache-dir --constraint /source/requirements.lock /source

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home croupier \
    && install --directory --owner croupier --group croupier --mode 700 /checkpoints /archive
COPY --from=build /opt/croupier /opt/croupier
COPY --chmod=755 deploy/croupier-probe deploy/croupier-restore /usr/local/bin/
COPY --chown=croupier seeds /seeds
ENV PATH=/opt/croupier/bin:$PATH
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
ENTRYPOINT ["croupier"]
