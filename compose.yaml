# Upheld on PostgreSQL and Redis. docs/operations.md says how to start it.
name: upheld

x-upheld: &upheld
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  # Every other setting goes there too.
  env_file: .env
  environment:
    DATABASE_URL: postgresql://upheld@postgres/upheld
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?make one with openssl rand -hex 32, and put it in .env}
    REDIS_URL: redis://redis:6379/0
    UPHELD_SECRET_KEY: ${UPHELD_SECRET_KEY:?make one with openssl rand -hex 32, and put it in .env}
  volumes:
    - git-caches:/data
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_started

services:
  web:
    <<: *upheld
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 30s
      timeout: 15s

  worker:
    <<: *upheld
    command: [upheld-worker]
    deploy:
      replicas: 2

  migrate:
    <<: *upheld
    command: [upheld, migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: upheld
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, upheld]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # It only wakes workers, so it has nothing to keep.
    command: [redis-server, --save, ""]

volumes:
  git-caches:
  postgres:
