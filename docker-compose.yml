# docs/operating.md is the manual. Both of Pulley's services have the image's health check.
x-pulley: &pulley
  build: .
  env_file: .env
  environment:
    PULLEY_DATA_DIR: /data
    PULLEY_DATABASE_URL: postgresql://pulley@postgres/pulley
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    OLLAMA_HOST: ${OLLAMA_HOST:-http://ollama:11434}
  volumes:
    - data:/data
    - models:/data/huggingface
    - type: bind
      source: ./pulley.toml
      target: /data/pulley.toml
      read_only: true
      bind:
        create_host_path: false # else a missing file would be made as a folder
  depends_on:
    postgres:
      condition: service_healthy
  init: true
  restart: unless-stopped
  stop_grace_period: 30s # running answers get 20 s to finish

services:
  pulley:
    <<: *pulley
    command: pulley serve --role intake

  worker:
    <<: *pulley
    command: pulley serve --role worker

  postgres:
    image: postgres:16
    command: postgres -c max_connections=300 # enough for ten workers
    environment:
      POSTGRES_USER: pulley
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username pulley
      interval: 2s
      retries: 30
    restart: unless-stopped

  ollama:
    profiles: [ollama]
    image: ollama/ollama
    volumes:
      - ollama:/root/.ollama
    healthcheck:
      test: ollama list
      interval: 10s
    restart: unless-stopped

volumes:
  data:
  models:
  ollama:
  postgres:
