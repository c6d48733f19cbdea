FROM python:3.13-slim-trixie AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE github_manifest.json ./
COPY app app
COPY workers workers
RUN python -m venv /opt/upheld && /opt/upheld/bin/pip install --no-cache-dir .

FROM python:3.13-slim-trixie
# tini reaps the git processes of a worker that was killed.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home upheld \
    && install --directory --owner upheld --group upheld --mode 700 /data
COPY --from=build /opt/upheld /opt/upheld
ENV PATH=/opt/upheld/bin:$PATH UPHELD_DATA_DIR=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["tini", "--"]
CMD ["upheld", "serve", "--host", "0.0.0.0"]
