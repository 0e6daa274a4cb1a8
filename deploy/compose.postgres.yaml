# Waybill on PostgreSQL. See docs/install.md.
name: waybill-postgres

services:
  waybill:
    build: ..
    restart: unless-stopped
    stop_grace_period: 55s # shutdown_delay, shutdown_timeout and 20 seconds more.
    ports:
      - 127.0.0.1:8470:8470
    environment:
      WAYBILL_SHUTDOWN_DELAY: ${WAYBILL_SHUTDOWN_DELAY:-0s} # Behind a load balancer, such as 15s.
      WAYBILL_PUBLIC_URL: ${WAYBILL_PUBLIC_URL:-} # Behind a proxy.
      WAYBILL_ADMIN_TOKEN: ${WAYBILL_ADMIN_TOKEN:?make one with openssl rand -base64 32}
      WAYBILL_SECRET_KEY: ${WAYBILL_SECRET_KEY:?make one with openssl rand -base64 32, and keep it}
      WAYBILL_DB: postgres://waybill:${DB_PASSWORD:?make one with openssl rand -hex 16}@db/waybill?sslmode=disable
    depends_on:
      db:
        condition: service_healthy

  db:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_DB: waybill
      POSTGRES_USER: waybill
      POSTGRES_PASSWORD: ${DB_PASSWORD:?make one with openssl rand -hex 16}
    volumes:
      - db:/var/lib/postgresql
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=waybill]
      interval: 2s
      start_period: 1m

volumes:
  db:
