services:
  pulley:
    build: .
    env_file: .env
    environment:
      PULLEY_DATA_DIR: /data
      PULLEY_DATABASE_URL: postgresql://pulley@postgres/pulley
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - data:/data
    depends_on:
      postgres:
        condition: service_healthy
    init: true
    restart: unless-stopped
    stop_grace_period: 30s # running answers get 20 s to finish

  postgres:
    image: postgres:16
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

volumes:
  data:
  postgres:
