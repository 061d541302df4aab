FROM python:3.11-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /app
COPY . .
# The same pinned set-up as on a laptop. It sees no GPU here, so it takes the CPU build of torch.
RUN make setup INSTALL="'.[ollama,openai]'"

FROM python:3.11-slim
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --create-home --uid 1000 pulley && install -d -o pulley -m 700 /data /data/huggingface
COPY --from=build /app/.venv /app/.venv
ENV PATH=/app/.venv/bin:$PATH PULLEY_DATA_DIR=/data HF_HOME=/data/huggingface
ENV PULLEY_HOST=0.0.0.0 PULLEY_PORT=3000
USER pulley
WORKDIR /data
VOLUME /data
EXPOSE 3000
HEALTHCHECK --start-period=1m CMD python -c "import http.client as h; c = h.HTTPConnection('127.0.0.1', $PULLEY_PORT, timeout=5); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"
CMD ["pulley", "serve"]
