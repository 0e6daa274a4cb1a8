# Waybill on MySQL. See docs/install.md.
name: waybill-mysql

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
      WAYBILL_DB: mysql://waybill:${DB_PASSWORD:?make one with openssl rand -hex 16}@db/waybill
    depends_on:
      db:
        condition: service_healthy

  db:
    image: mysql:8.4
    restart: unless-stopped
    command: [--log-bin-trust-function-creators] # For waybill track.
    environment:
      MYSQL_DATABASE: waybill
      MYSQL_USER: waybill
      MYSQL_PASSWORD: ${DB_PASSWORD:?make one with openssl rand -hex 16}
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes:
      - db:/var/lib/mysql
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens only on its socket.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]
      interval: 2s
      start_period: 2m

volumes:
  db:
