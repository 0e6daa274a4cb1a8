# Waybill on SQLite. See docs/install.md.
name: waybill-sqlite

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
    volumes:
      - data:/data

volumes:
  data:
