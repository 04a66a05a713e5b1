# Adds PostgreSQL to compose.yaml, on a network that only the site joins.
services:
  recsite:
    environment:
      DATABASE_URL: postgres://recsite@postgres/recsite
      # Outside the URL, the password needs no percent-encoding.
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it in .env}
    networks:
      - default
      - database
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    # Another major version cannot open this one's files: move the site with `backup` and `restore`.
    image: postgres:18
    environment:
      POSTGRES_USER: recsite
      POSTGRES_PASSWORD: *password
    networks:
      - database
    volumes:
      - database:/var/lib/postgresql
    restart: unless-stopped
    # Parallel queries need more than Docker's default of 64 MB.
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the temporary server of the first start listens only on the Unix socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, recsite]
      interval: 5s
      start_period: 1m
    security_opt:
      - no-new-privileges:true

networks:
  database:
    internal: true

volumes:
  database:
