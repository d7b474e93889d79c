# A lab behind TLS. Put VKLAB_DOMAIN and POSTGRES_PASSWORD in .env beside this file, with any of
# the lab's other settings, and run `docker compose up --detach --build`. See docs/guides/operating.md,
# which also has the settings for replicas on several machines.
name: vklab

services:
  lab:
    build: ..
    init: true
    restart: unless-stopped
    env_file: .env
    environment:
      DATABASE_URL: postgresql://vklab:${POSTGRES_PASSWORD:?set it in .env}@postgres/vklab
      REDIS_URL: redis://valkey
      VKLAB_PUBLIC_URL: https://${VKLAB_DOMAIN:?set it in .env}
    volumes:
      - lab:/var/lib/vklab
    stop_grace_period: 30s
    depends_on:
      postgres: { condition: service_healthy }
      valkey: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: vklab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # By TCP, since the image's first start serves on its socket before it is ready.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=vklab]
      interval: 5s
      start_period: 60s

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    # It holds only hints, which the lab sends again, so it keeps nothing on disk.
    command: [valkey-server, --save, "", --maxmemory-policy, noeviction]
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 5s

  # Gets a certificate for the domain, and renews it.
  tls:
    image: caddy:2
    restart: unless-stopped
    command: [caddy, reverse-proxy, --from, "${VKLAB_DOMAIN}", --to, "lab:7420"]
    ports: ["80:80", "443:443"]
    volumes:
      - certificates:/data

volumes:
  lab:
  postgres:
  certificates:
