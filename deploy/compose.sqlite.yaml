# Waybill on SQLite. See docs/install.md.
name: waybill-sqlite

services:
  waybill:
    build: ..
    restart: unless-stopped
    stop_grace_period: 30s # Longer than shutdown_timeout.
    ports:
      - 127.0.0.1:8470:8470
    environment:
      WAYBILL_ADMIN_TOKEN: ${WAYBILL_ADMIN_TOKEN:?make one with openssl rand -base64 32}
      WAYBILL_SECRET_KEY: ${WAYBILL_SECRET_KEY:?make one with openssl rand -base64 32, and keep it}
    volumes:
      - data:/data

volumes:
  data:
