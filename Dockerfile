# The version in .python-version.
FROM python:3.14-slim AS build

WORKDIR /src
COPY . .
RUN python -m venv /opt/recsite \
    && /opt/recsite/bin/pip install --no-cache-dir --constraint constraints.txt '.[demo,postgres]'

FROM python:3.14-slim

# A new named volume takes the owner and the mode of /data.
RUN useradd --uid 10001 --user-group --home-dir /data --no-create-home recsite \
    && install --directory --owner recsite --group recsite --mode 700 /data
COPY --from=build /opt/recsite /opt/recsite

ENV PATH=/opt/recsite/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    RECSITE_DATA_DIR=/data
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000

# The image has no curl, and urllib would send this request through HTTP_PROXY.
HEALTHCHECK --interval=30s --timeout=10s --start-period=5m \
    CMD ["python", "-I", "-c", "import http.client, sys; connection = http.client.HTTPConnection('127.0.0.1', 8000); connection.request('GET', '/healthz'); sys.exit(connection.getresponse().status != 200)"]

# The exec form, so that SIGTERM reaches recsite and not a shell.
ENTRYPOINT ["recsite"]
CMD ["start", "--bind", "0.0.0.0:8000"]
